"""Finding objects in pictures, and following them through a shot."""

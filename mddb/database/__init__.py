"""The facade, and the only writer."""

"""Conceptual graphs in CGIF. What the notation has no place for travels in comments."""

"""MPEG-7 descriptions."""

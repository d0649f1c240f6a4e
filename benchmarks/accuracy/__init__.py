"""How right the answers are, on public data."""

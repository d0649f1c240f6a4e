"""Dorado and Izquierdo's annotation by fuzzy rules that are mined from examples."""

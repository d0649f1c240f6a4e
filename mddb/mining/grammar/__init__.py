"""Saidi's inference of a regular grammar from positive and negative words."""

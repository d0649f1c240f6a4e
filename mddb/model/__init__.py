"""Frozen values and plug-in protocols that every other part shares."""

"""The speed targets, each beside its peer."""

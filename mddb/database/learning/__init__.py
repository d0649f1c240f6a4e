"""Trained models: their life cycle, and the methods that `TRAIN` offers."""

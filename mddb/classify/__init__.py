"""Classifiers and feature transformers over arrays, as scikit-learn estimators."""

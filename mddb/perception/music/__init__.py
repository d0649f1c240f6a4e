"""Descriptors of music: Grimaldi's wavelet packet features, and the texture of excerpts."""

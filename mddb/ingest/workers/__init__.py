"""Processes that analyse files, so that a decoder's crash or hang costs one file and no more."""

"""Keeping what users and annotation files say of a document together with what the steps find."""

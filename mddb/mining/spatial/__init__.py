"""Ceci et al.'s multi-level association rules about reference objects and their neighbours."""

"""Itemsets, spatial rules, fuzzy rules and grammars, from values alone: no files, no database."""

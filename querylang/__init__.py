"""The query language: text, syntax tree, bound query, SQL."""

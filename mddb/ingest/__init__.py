"""From a file to a document, step by step. Nothing here sees the database."""

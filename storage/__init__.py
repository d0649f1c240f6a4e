"""One DuckDB file: the records of documents and the search tables derived from them."""

"""Queries that run on any database, for `.help` and the page."""

EXAMPLES = {
    "What is in here": "SHOW TYPES",
    "Any animal": "SELECT [Animal]",
    "A person left of a vehicle": "SELECT [Person]->(left_of)->[Vehicle]",
    "Someone in red": "SELECT [Person {red}]",
    "Someone saying a phrase": "SELECT [Speech ~ '\"good morning\"']",
    "A table under a heading": "SELECT [Heading]->(on_top)->[Table]",
    "A person alone": "SELECT [Person ?p] WHERE NOT EXISTS ([Person])",
    "People by file": "SELECT [Person ?p] RETURN doc.name, count(?p) AS n ORDER BY n DESC",
}

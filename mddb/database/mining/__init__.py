"""`MINE`, `INFER`, `VALIDATE`, `DRAW` and `CONFORMS TO`: between the database and `mddb.mining`."""

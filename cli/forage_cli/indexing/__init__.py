"""`forage index`: a folder or a file of records, into an index."""

"""The rows of the table: a module for each operation, each with a list called ROWS."""

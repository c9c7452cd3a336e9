"""Finding a table of counts in a file."""

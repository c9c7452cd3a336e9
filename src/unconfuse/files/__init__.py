"""Finding the table and its columns in a file, for counting."""

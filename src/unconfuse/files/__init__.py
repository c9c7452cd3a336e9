"""Finding the table and its columns in files, for counting."""

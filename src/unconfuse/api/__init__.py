"""The public objects: thin and typed."""

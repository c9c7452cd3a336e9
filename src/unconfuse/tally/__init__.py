"""The immutable sparse table that everything derives from, and the cleaned view of it."""

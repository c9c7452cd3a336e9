"""Intervals and tests. They come from the tally, and the same input gives the same result."""

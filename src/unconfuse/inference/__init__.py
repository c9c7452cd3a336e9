"""Intervals and tests. They come from the tally, and the same input always gives the same result."""

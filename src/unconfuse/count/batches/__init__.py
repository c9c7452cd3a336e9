"""Counting batch by batch, for an accumulator."""

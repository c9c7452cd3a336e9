"""Counting rows that each have a set of labels."""

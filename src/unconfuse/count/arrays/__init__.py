"""Counting columns that are held in memory: lists, arrays, tensors and frames' columns."""

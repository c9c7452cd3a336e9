"""The marks of sets of labels, which `tally/marks.py` defines."""

from unconfuse.tally.marks import FOUND, MISSED, SPURIOUS, Marks, Matrix

__all__ = ["FOUND", "MISSED", "SPURIOUS", "Marks", "Matrix"]

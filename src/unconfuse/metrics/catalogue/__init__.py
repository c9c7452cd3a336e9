"""The statistics that other tools offer. Importing this package registers them."""

from unconfuse.metrics.catalogue import ordinal, overlap

__all__ = ["ordinal", "overlap"]

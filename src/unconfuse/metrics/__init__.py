"""One registry of metrics. Each formula stands once, over arrays of any further axes."""

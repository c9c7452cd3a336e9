"""One registry of metrics. Each formula stands once, over arrays whose further axes it never sees."""

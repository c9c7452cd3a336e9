"""How often each kind of interval holds the truth, in simulated samples."""

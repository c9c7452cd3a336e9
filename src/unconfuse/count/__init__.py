"""Arrays, frames, tensors and engines to a tally. The only code that counts rows."""

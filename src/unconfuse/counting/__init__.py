"""Arrays, lists, frames and tensors to a tally. The only code that counts rows."""

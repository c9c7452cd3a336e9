"""Tables of counts that someone else has counted, in files, frames and arrays alike."""

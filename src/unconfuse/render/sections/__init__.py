"""What each part of a report says to a reader, as blocks."""

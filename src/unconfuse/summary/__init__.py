"""One typed model of what a report says, findings included."""

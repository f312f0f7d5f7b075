"""Projects that open and run as they are."""

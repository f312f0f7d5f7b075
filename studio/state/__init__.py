"""The open project: its unsaved edits, its results and the selection. It has no widget."""

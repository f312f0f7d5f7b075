"""The job's settings: its own, and those of its vendor config."""

"""Settings: the typed Job, and the files that parse to it."""

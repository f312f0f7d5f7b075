"""The Sweep tab: the project's jobs on many chips and at many precisions."""

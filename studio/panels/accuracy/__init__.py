"""The Accuracy tab, with the history of runs, and the export of the report."""

"""Data files: targets, icons and translations."""

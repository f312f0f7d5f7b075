"""What opens in a window of its own. A `tasks` module is what a worker does for it."""

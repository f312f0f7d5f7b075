"""Custom layers in the window: the question of trust, and the outline of a new plug-in."""

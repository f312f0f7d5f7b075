"""A board's dumps against the simulator."""

"""Heavy work, done in other processes so that it can neither stall nor crash the window."""

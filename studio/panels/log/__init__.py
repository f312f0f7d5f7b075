"""The log. Every line is kept, so the level can be changed after a run."""

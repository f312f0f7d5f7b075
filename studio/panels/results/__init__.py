"""What a run found: figures, samples and layers."""

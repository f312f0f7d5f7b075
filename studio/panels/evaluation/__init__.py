"""The Evaluate tab: float and quantized on the whole test set."""

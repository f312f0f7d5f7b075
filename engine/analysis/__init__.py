"""What quantization cost: comparisons with float, as plain data that any front end can show."""

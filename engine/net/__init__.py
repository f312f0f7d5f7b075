"""The quantized network as plain data, and the file that stores it."""

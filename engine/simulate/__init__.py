"""Running a quantized network: a NumPy specification, and kernels that equal it bit for bit."""

"""The code that Numba compiles: loops in Python, around vector code emitted as LLVM IR."""

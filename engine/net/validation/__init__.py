"""Everything that a compiled file states is checked before anything runs it.

Kernels do not check bounds, and the compiler, the estimate and the exporters trust a network. The
ranges of single numbers stand in the records' annotations, and decoding holds them. These modules
check what lies in arrays, and whatever depends on another field.
"""

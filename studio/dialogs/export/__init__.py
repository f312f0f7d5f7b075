"""File > Export: a bundle for a real toolchain, or the report."""

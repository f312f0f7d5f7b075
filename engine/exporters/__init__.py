"""Writing a network in the formats that real toolchains take."""

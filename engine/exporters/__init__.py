"""Writing a network in the formats that real toolchains take.

`formats.py` lists them. Each is a module here whose `bundle(source)` turns a `Source` into a
`Bundle` in memory, so a refusal leaves nothing behind. `writing.py` alone touches the disk.
"""

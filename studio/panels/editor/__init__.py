"""The Editor tab: a prototxt as text, beside its graph."""

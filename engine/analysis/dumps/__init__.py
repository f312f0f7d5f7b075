"""Tensors written as the vendors' tools write them."""

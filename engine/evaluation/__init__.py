"""Judging float and quantized answers on a whole test set, each task by its own measure."""

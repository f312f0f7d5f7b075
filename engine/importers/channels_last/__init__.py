"""What TFLite and TensorFlow share: their operators, lowered to a graph with channels first."""

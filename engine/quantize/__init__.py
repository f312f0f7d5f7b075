"""From a float graph to a quantized network: plan the layers, measure ranges, choose the codes."""

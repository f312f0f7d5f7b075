"""The float graph that every importer produces: ONNX with static shapes, and its ancestry."""

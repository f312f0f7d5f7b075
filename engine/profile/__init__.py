"""What a compiled program costs in time, traffic and memory. docs/performance.md has the model."""

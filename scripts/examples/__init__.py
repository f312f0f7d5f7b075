"""The makers of projects_examples/. docs/development.md says how to run each."""

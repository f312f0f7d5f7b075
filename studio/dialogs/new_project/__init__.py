"""The wizard that makes a project from a model or a vendor config."""

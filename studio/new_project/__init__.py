"""The wizard that makes a project from a model or a vendor config."""

from studio.new_project.dialog import NewProjectDialog

__all__ = ["NewProjectDialog"]

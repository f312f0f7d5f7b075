"""Parts that know nothing of a project: forms, tables, a text editor, labels and layouts."""

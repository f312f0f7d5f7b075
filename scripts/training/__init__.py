"""The networks of the offline examples: each module builds one and exports it."""

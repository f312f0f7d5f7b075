"""The views. Each watches the document and the selection. A `tasks` module runs in a worker."""

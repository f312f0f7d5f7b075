"""The views. Each watches the document and the selection, and knows no other panel."""

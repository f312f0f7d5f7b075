"""The text editor that prototxts and configs share."""

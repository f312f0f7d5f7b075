"""The Tools menu: image lists, mean files and frames for a board."""

"""The main window: its commands, menus and bars, and where each panel goes."""

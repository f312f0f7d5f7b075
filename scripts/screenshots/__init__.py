"""The pictures of the user guide, a module for each page. `python -m scripts.screenshots`"""

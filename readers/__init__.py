"""A user's file, a Python object or a download, to a checked table or graph."""

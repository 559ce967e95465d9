"""Reading and writing files, one format to a module."""

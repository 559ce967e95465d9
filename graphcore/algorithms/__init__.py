"""Graph algorithms, one to a module."""

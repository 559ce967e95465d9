"""Calling users' functions as they are, so that a debugger can step into them. It is slow."""

"""Graphs from the tables of a database or a folder."""

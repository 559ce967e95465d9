"""Cypher: from text to a syntax tree, a checked query, a plan, and its execution."""

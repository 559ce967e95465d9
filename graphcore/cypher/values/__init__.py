"""The values of Cypher, one at a time and in columns."""

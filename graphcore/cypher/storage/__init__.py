"""A graph as Cypher sees and changes it."""

"""Graphs in Neo4j, over Bolt."""

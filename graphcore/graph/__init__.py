"""The immutable property graph, its ids and columns, and values that know their ids."""

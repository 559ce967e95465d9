"""Numba building blocks on plain arrays. Nothing here knows about ids, tables or `Graph`."""

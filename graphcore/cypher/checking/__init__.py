"""Checks of scope and type, which also give every variable a name of its own."""

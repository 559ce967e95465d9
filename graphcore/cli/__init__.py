"""The ``graphcore`` command."""

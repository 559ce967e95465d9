"""Sessions: a working graph that statements change, and the graphs that they can name."""

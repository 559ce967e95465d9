"""Results that follow a live graph, one algorithm to a module."""

"""Runs NetworkX's functions on graphcore's kernels, with NetworkX's arguments and results.

NetworkX loads this package to ask whether a call is worth taking. So it imports the kernels
only inside the functions that use them.
"""

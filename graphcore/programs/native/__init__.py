"""Compiling users' functions with Numba, and the kernels that call them."""

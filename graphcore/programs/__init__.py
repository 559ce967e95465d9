"""Users' own functions, run on the shared kernels.

The drivers here are the same for compiled and for interpreted functions. `native` compiles
them; `interpreted` calls them as they are.
"""

"""Graphs that change by batches, results that stay current, and windows over streams of edges."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Graphs in partitions on a Dask cluster. They need the extra ``distributed``."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Pictures of graphs and results, on Matplotlib or as a page. They need the extra ``plot``."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Fast graph analytics on CSR arrays, with your own ids.

The public names are listed in ``__init__.pyi``. Each loads when it is first used, so importing
the package costs almost nothing.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

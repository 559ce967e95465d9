"""Importing the libraries that graphcore can do without."""

import importlib
from typing import Any

from graphcore.errors import MissingLibraryError


def library(name: str, extra: str | None = None) -> Any:
    """Import a library that graphcore does not depend on, or only in an `extra`."""
    try:
        return importlib.import_module(name)
    except ImportError:
        remedy = f"install graphcore with its extra [{extra}]" if extra else f"pip install {name}"
        raise MissingLibraryError(f"this needs {name.partition('.')[0]}: {remedy}") from None

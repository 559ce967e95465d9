"""The register of the functions that the backend has."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from graphcore.errors import GraphError
from graphcore.networkx_backend.costs import Cost

Function = TypeVar("Function", bound=Callable[..., Any])


class Claim(NamedTuple):
    """A function of NetworkX's name and parameters, and what the call would cost NetworkX."""

    function: Callable[..., Any]
    cost: Cost


CLAIMS: dict[str, Claim] = {}


def claim(cost: Cost, *names: str) -> Callable[[Function], Function]:
    """Offer a function under its own name, or others. What graphcore refuses is declined."""

    def register(function: Function) -> Function:
        @functools.wraps(function)
        def declining(*args: Any, **kwargs: Any) -> Any:
            try:
                return function(*args, **kwargs)
            except GraphError as error:
                raise NotImplementedError(str(error)) from error

        CLAIMS.update(dict.fromkeys(names or [function.__name__], Claim(declining, cost)))
        return function

    return register


def decline_if(condition: object, what: str) -> None:
    """Hand the call back, if it asks for something that graphcore cannot do exactly."""
    if condition:
        raise NotImplementedError(f"graphcore does not take {what}")

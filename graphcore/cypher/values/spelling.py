"""Values as Cypher would write them."""

import math
from typing import Any

from graphcore.cypher.values.elements import Node, Path, Relationship

_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t"})


def quoted_name(name: str) -> str:
    """Put a name in backticks if it needs them."""
    return name if name.isidentifier() else f"`{name.replace('`', '``')}`"


def float_text(number: float) -> str:
    """Spell a float so that it reads back as the same."""
    if math.isfinite(number):
        return repr(number)
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"


def spelled(value: Any) -> str:
    """Write any value."""
    match value:
        case None | bool():
            return "null" if value is None else str(value).lower()
        case float():
            return float_text(value)
        case str():
            return f"'{value.translate(_ESCAPES)}'"
        case list():
            return f"[{', '.join(map(spelled, value))}]"
        case dict():
            return f"{{{', '.join(f'{quoted_name(k)}: {spelled(v)}' for k, v in value.items())}}}"
        case Node():
            return f"({_inside(value.labels, value.properties)})"
        case Relationship():
            return f"[{_inside((value.type,) if value.type else (), value.properties)}]"
        case Path(nodes, relationships):
            steps = (
                f"-{spelled(r)}->{spelled(v)}" if r.end == v else f"<-{spelled(r)}-{spelled(v)}"
                for r, v in zip(relationships, nodes[1:], strict=True)
            )
            return spelled(nodes[0]) + "".join(steps)
    return repr(value)


def _inside(names: tuple[str, ...], properties: dict[str, Any]) -> str:
    tags = "".join(f":{quoted_name(name)}" for name in names)
    return f"{tags} {spelled(properties) if properties else ''}".strip()

"""The types of a stream's columns, which its first values decide and later ones must have."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from graphcore.errors import InputError, InputTypeError
from graphcore.io.cells import NULL_MARK, as_type, exact_integers, is_missing, to_one_type, typed
from graphcore.io.dates import is_day_first
from graphcore.io.text_table import TextOptions

_SAMPLE = 1000
_ENDS = ["src", "dst"]
_NAMED = {"int": pl.Int64, "float": pl.Float64, "str": pl.String, "bool": pl.Boolean}
_NAMED |= {"date": pl.Date, "datetime": pl.Datetime("us")}  # type: ignore[dict-item]


def declared_types(schema: Mapping[str, Any] | None) -> dict[str, pl.DataType]:
    """Read ``schema=``, whose types are Polars' or Python's, or the names of Python's."""
    try:
        given: Any = {
            k: _NAMED.get(v, v) if isinstance(v, str) else v for k, v in (schema or {}).items()
        }
        return dict(pl.DataFrame(schema=given).schema)
    except (TypeError, AttributeError, ValueError):
        raise InputTypeError(
            f"schema= must give each column's type, such as {', '.join(_NAMED)}; not {schema!r:.80}"
        ) from None


class RecordTypes:
    """An integer column that was not declared, and holds no ids, turns to floats at a fraction.

    Attributes
    ----------
    types : dict
        Those declared, and those decided so far.
    """

    def __init__(
        self,
        declared: dict[str, pl.DataType],
        options: TextOptions,
        required: Sequence[str],
        *,
        edges: bool,
    ) -> None:
        self.types, self.declared, self.decimal = dict(declared), declared, options.decimal
        self.day_first = options.day_first
        self._ends = _ENDS if edges else []
        self.required = [required] if isinstance(required, str) else list(required)

    def convert(self, cells: pl.DataFrame, where: str) -> tuple[pl.DataFrame, pl.Series | None]:
        """Give text cells their types and, if any row is malformed, the reason for each row."""
        self._decide(cells, where)
        columns, reasons = [], []
        for column in cells:
            if self.day_first is None and self.types.get(column.name) in (pl.Date, pl.Datetime):
                self.day_first = is_day_first(column.filter(~is_missing(column)), where)
            values, wrong = self._converted(column)
            if column.name in self.required:
                wrong = values.is_null() if wrong is None else wrong | values.is_null()
            columns.append(values)
            if wrong is not None and wrong.any():
                is_id, dtype = column.name in self._ends, self.types.get(column.name)
                remedy = "id_type='str'" if is_id else "schema="
                hint = (
                    "" if column.name in self.declared else f" like those before it (see {remedy})"
                )
                problem = (
                    pl.when(column.is_null())
                    .then(pl.lit("empty"))
                    .otherwise(pl.lit(f"no {dtype}{hint}"))
                )
                reasons.append(pl.when(wrong).then(pl.lit(f"{column.name!r} is ") + problem))
        first_reasons = pl.select(pl.coalesce(reasons)).to_series() if reasons else None
        return pl.DataFrame(columns), first_reasons

    def _decide(self, cells: pl.DataFrame, where: str) -> None:
        if not cells.height:
            return
        if self._ends and "src" not in self.types:
            ends = cells[self._ends].head(_SAMPLE).drop_nulls()
            ids = [
                ends[name] if own is None else own
                for name, own in zip(_ENDS, exact_integers(ends), strict=True)
            ]
            self.types |= dict.fromkeys(_ENDS, to_one_type(ids)[0].dtype)
        for column in cells:
            if column.name not in self.types and column.null_count() < len(column):
                self.types[column.name] = self._type_of(column.drop_nulls().head(_SAMPLE), where)

    def _type_of(self, sample: pl.Series, where: str) -> pl.DataType:
        if sample.dtype != pl.String:
            return sample.dtype
        is_weight = bool(self._ends) and sample.name == "weight"
        found = typed(sample, self.decimal, where, numeric=is_weight, day_first=self.day_first)
        if found.dtype.is_float() and self.decimal is None and sample.str.contains(",").any():
            self.decimal = (
                "," if found.equals(typed(sample, ",", where, numeric=is_weight)) else "."
            )
        return pl.Float64() if is_weight else found.dtype

    def _converted(self, column: pl.Series) -> tuple[pl.Series, pl.Series | None]:
        dtype, is_id = self.types.get(column.name, pl.Null()), column.name in self._ends
        if dtype == pl.String or column.dtype != pl.String or dtype == pl.Null:
            return column.cast(dtype), (column.is_null() | (column == NULL_MARK)) if is_id else None
        undeclared = column.name not in self.declared
        values = as_type(
            column, dtype, self.decimal or ".", exact=undeclared, day_first=self.day_first
        )
        if is_id or values.null_count() == column.null_count():
            return values, values.is_null() if is_id and values.null_count() else None
        wrong = values.is_null() & ~is_missing(column)
        if undeclared and dtype.is_integer():
            doubtful = column.filter(wrong & column.str.contains(r"\.\d*$|\d[eE][+-]?\d+$"))
            if doubtful.cast(pl.Float64, strict=False).is_not_null().any():
                self.types[column.name] = pl.Float64()
                return self._converted(column)
        return values, wrong

    def require(self, names: list[str], where: str) -> None:
        """Refuse a table that lacks a declared column."""
        if absent := [name for name in (*self.declared, *self.required) if name not in names]:
            raise InputError(
                f"{where} has the columns {', '.join(names)}, but the schema names {absent[0]!r}"
            )

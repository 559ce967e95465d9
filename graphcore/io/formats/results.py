"""A value for each vertex, as a table."""

from graphcore.errors import InputError
from graphcore.graph.values import VertexValues
from graphcore.io.formats.giraph import write_id_values
from graphcore.io.formats.tables import FORMATS, write_frame
from graphcore.io.outputs import Output


def write_values(values: VertexValues, output: Output, format: str) -> None:
    """Write the ids and the values."""
    if format not in (*FORMATS, "giraph-values"):
        raise InputError(f"{format} is for graphs; attach the values with with_vertex_columns")
    frame = values.to_frame()
    if format in ("xlsx", "jsonl") and not FORMATS[format].holds.edge_column(frame.to_series(-1)):
        raise InputError(f"{format} cannot hold these values; write CSV or Parquet instead")
    with output.open() as file:
        if format == "giraph-values":
            write_id_values(frame["id"], frame.to_series(-1), file)
        else:
            write_frame(frame, file, "tsv" if format == "edges" else format)

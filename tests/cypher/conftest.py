import pytest

from graphcore.cypher.running import aggregating, chunks, evaluation, following, tabular
from graphcore.cypher.values import grouping


@pytest.fixture(params=["whole", "in pieces"])
def any_chunk_size(request, monkeypatch):
    """Run once as usual, and once with so few rows in a chunk that small inputs need many."""
    if request.param == "in pieces":
        for module in (aggregating, chunks, evaluation, following, tabular):
            monkeypatch.setattr(module, "CHUNK_ROWS", 3)
        monkeypatch.setattr(grouping, "_FEW_ROWS", 0)

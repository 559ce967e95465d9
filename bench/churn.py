"""A graph that keeps its size while its edges change."""

import numpy as np
import polars as pl

import graphcore as gx


class Churn:
    """Each batch removes random edges, and adds as many from a reserve that they then join."""

    def __init__(self, work, reserve=0, *, weighted=False):
        columns = {
            "src": work.src,
            "dst": work.dst,
            **({"weight": work.weight} if weighted else {}),
        }
        self.edges, self.n = pl.DataFrame(columns), work.n
        reserve = max(reserve, len(work.src) // 100, 1)
        self.absent, self.present = np.split(np.arange(len(work.src)), [reserve])
        self._random = np.random.default_rng(0)

    def table(self):
        return self.edges[self.present]

    def graph(self):
        columns = {column.name: column.to_numpy() for column in self.table()}
        return gx.Graph.from_edges(**columns, directed=False, num_vertices=self.n)

    def batch(self, size):
        """Give the rows to add and the pairs to remove."""
        half = min(size // 2, len(self.absent))
        places = self._random.choice(len(self.present), half, replace=False)
        new, gone = self.absent[:half], self.present[places]
        self.present[places], self.absent = new, np.concatenate([self.absent[half:], gone])
        return self.edges[new], self.edges[gone].select("src", "dst")

"""The largest connected component, as a graph."""

import numpy as np

from graphcore.algorithms.components import connected_components
from graphcore.algorithms.dispatch import algorithm
from graphcore.graph.graph import Graph


@algorithm
def largest_component(graph: Graph) -> Graph:
    """Keep the component with the most vertices, ignoring direction. The first wins a tie.

    Examples
    --------
    >>> gx.largest_component(gx.Graph.from_edges([1, 3, 4], [2, 4, 5])).ids.tolist()
    [3, 4, 5]
    """
    labels = np.asarray(connected_components(graph))
    return graph.filter_vertices(labels == np.bincount(labels, minlength=1).argmax())

from . import generators as generators
from .algorithms.bfs import bfs as bfs
from .algorithms.components import connected_components as connected_components
from .algorithms.distances import Distances as Distances
from .algorithms.label_propagation import label_propagation as label_propagation
from .algorithms.leiden import leiden as leiden
from .algorithms.louvain import louvain as louvain
from .algorithms.modularity import modularity as modularity
from .algorithms.pagerank import pagerank as pagerank
from .algorithms.shortest_paths import shortest_paths as shortest_paths
from .errors import ConvergenceError as ConvergenceError
from .errors import FileError as FileError
from .errors import GraphError as GraphError
from .errors import InputError as InputError
from .errors import InputTypeError as InputTypeError
from .errors import MissingFileError as MissingFileError
from .errors import NegativeCycleError as NegativeCycleError
from .errors import NotFoundError as NotFoundError
from .errors import UnknownColumnError as UnknownColumnError
from .graph.graph import Graph as Graph
from .graph.values import VertexValues as VertexValues
from .io.reading import read as read
from .kernels.threads import get_threads as get_threads
from .kernels.threads import set_threads as set_threads

__version__: str

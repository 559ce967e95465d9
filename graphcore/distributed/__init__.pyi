from .graph import PartitionedGraph as PartitionedGraph
from .reading import read as read
from .values import PartitionedValues as PartitionedValues

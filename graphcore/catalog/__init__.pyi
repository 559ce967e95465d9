from .ddl.resolving import read_ddl as read_ddl
from .folders import FolderSource as FolderSource
from .neo4j.source import Neo4jSource as Neo4jSource
from .sources import MemorySource as MemorySource
from .sources import Source as Source
from .sql.source import SqlSource as SqlSource

from .sources import from_batches as from_batches
from .sources import replay as replay
from .stream import Stream as Stream
from .window import Window as Window

"""hetreco's event files as awkward arrays.

events = hetreco.open("hits.h5")
hits = events[:100]["pixel_rec_hits"]
hetreco.write("bright.h5", {"hits": hits[hits.charge > 30000]}, ids=events[:100].ids)
"""

from .errors import Error
from .events import Events, open
from .sums import Sums
from .writing import Writer, write

__version__ = "0.1.0"
__all__ = ["Error", "Events", "Sums", "Writer", "open", "write"]

"""The database's tables.

A table with a `generation` column is emptied of that generation after a rebuild; one with a `stream` column is
emptied of that stream when it is deleted.
"""

from store.tables import alerts, fits, keys, streams
from store.tables.base import metadata

__all__ = ["alerts", "fits", "keys", "metadata", "streams"]

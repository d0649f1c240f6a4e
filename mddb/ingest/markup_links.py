"""Moved to `mddb.ingest.markup.links`."""

from mddb.ingest.markup.links import DATA, Site, own_stamp, path_of, restamped

__all__ = ["DATA", "Site", "own_stamp", "path_of", "restamped"]

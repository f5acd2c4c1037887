"""Catalogs: the formats in which an application keeps its strings, each under a key.

A format subclasses `base.CatalogFormat` and parses a file to a tree of entries. Rendering, and merging a changed source
into an existing translation, are then the same for all of them.
"""

"""Document formats: from a file to segments, and from translated segments to a file.

To add a format, subclass `base.TextFormat` (or `base.Format`, if it is binary) in a module of its own, and add one
line to `registry.FORMATS`. The command line, the server and its page then offer it. See docs/documents.md.
"""

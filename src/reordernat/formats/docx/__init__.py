"""Word documents (ECMA-376 WordprocessingML). `paragraph` converts between a paragraph and its segment."""

"""Markdown: CommonMark, GitHub's extensions, and the syntax of static site generators.

`syntax` adapts the CommonMark parser, the `inline_` modules convert between a paragraph and its segment, and
`document` walks the blocks.
"""

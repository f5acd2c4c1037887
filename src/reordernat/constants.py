"""The token ids that every model reserves, and the limits on sentence length."""

PAD = 0
UNK = 1
BOS = 2
EOS = 3
NULL = 4
"""The pseudo-translation token for a target token that is aligned to no source token (Appendix B)."""

PLACEHOLDERS = range(5, 69)
"""Ids that no text encodes to. They represent text that must be copied to the output unchanged."""

MAX_SOURCE_LENGTH = 256
"""The maximum number of tokens in a model's input, without EOS."""

MAX_LENGTH_DELTA = 50
"""The maximum number of tokens by which a translation can be longer than its source."""

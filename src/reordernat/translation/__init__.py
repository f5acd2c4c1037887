"""From source text to translated text.

`translator` validates arguments and calls `documents` (parse, project tags, render), which calls `pipeline`
(segment, preprocess, decode, check, postprocess). Each step is a function from one frozen record to the next.
"""

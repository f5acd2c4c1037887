"""A string value as segments to translate, with the function that writes it again."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from reordernat.text.segment import Segment

type Escape = Callable[[str], str]


class Message(NamedTuple):
    segments: Sequence[Segment]
    render: Callable[[Sequence[Segment]], str]
    """From a translation of each segment to the whole value."""
    is_restructured: bool = False
    """Whether it must be rendered even if each translation equals its source."""

    def wrap(self, convert: Escape) -> Message:
        """Return this message with `convert` applied to the result of `render`."""
        render = self.render
        return self._replace(render=lambda translations: convert(render(translations)))


def create_constant(text: str) -> Message:
    return Message((), lambda _: text)


def combine_messages(messages: Sequence[Message], join: Callable[[list[str]], str] = "".join) -> Message:
    """Return one message with the segments of all `messages`. `join` receives the rendering of each."""

    def render(translations: Sequence[Segment]) -> str:
        remaining = iter(translations)
        return join([message.render(list(islice(remaining, len(message.segments)))) for message in messages])

    segments = [segment for message in messages for segment in message.segments]
    return Message(segments, render, any(message.is_restructured for message in messages))

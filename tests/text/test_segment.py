from reordernat.formats.markup import serialize_segment
from reordernat.text.segment import InlineCode, InlineCodeKind, Segment, join_lines, split_lines


def test_split_lines_reopens_element_that_spans_break():
    codes = [
        InlineCode(InlineCodeKind.START, 2, "<b>"),
        InlineCode(InlineCodeKind.LINE_BREAK, 4),
        InlineCode(InlineCodeKind.END, 5, "</b>"),
    ]
    lines = split_lines(Segment("a b c d", tuple(codes)))
    assert [serialize_segment(line, str) for line in lines] == ["a <b>b</b>", "<b>c</b> d"]
    assert split_lines(join_lines(lines)) == lines


def test_join_lines_adds_no_space_in_script_without_spaces():
    assert join_lines([Segment("a"), Segment("你"), Segment("b")]).text == "a你 b"

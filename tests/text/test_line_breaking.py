import pytest

from reordernat.text.line_breaking import find_line_breaks


@pytest.mark.parametrize(
    ("text", "line_lengths", "expected"),
    [
        ("aa bb cc dd", [5, 5], [6]),
        ("aa bb cc dd", [1, 1, 100], [3, 6]),
        ("aa bb cc dd", [100, 1, 1], [6, 9]),
        ("aa, bb.", [1, 1, 1], None),
        ("你好世界。", [2, 3], [2]),
        ("สวัสดีครับ ดี", [1, 1], [11]),
    ],
)
def test_find_line_breaks_is_proportional_and_leaves_no_line_empty(text, line_lengths, expected):
    assert find_line_breaks(text, line_lengths) == expected

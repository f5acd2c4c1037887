from reordernat.evaluation.comparison import SystemComparison, SystemOutput
from reordernat.evaluation.html_report import render_html_report


def test_html_report_is_self_contained_and_escapes_text():
    markup = "<script>alert(1)</script>"
    comparison = SystemComparison([markup], ["a b lost"], [SystemOutput(f"{markup} $x^$", ["a b b"], [markup])])
    page = render_html_report(comparison, comparison.get_result())
    assert "<script" not in page and "http" not in page
    assert "<mark>b</mark>" in page and "<del>lost</del>" in page and "Pseudo-translation: &lt;script" in page
    assert "<p>1 sentences." in page and "<td>Sentences</td><td>1</td>" in page

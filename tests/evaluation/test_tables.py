from reordernat.evaluation.results import SystemScores
from reordernat.evaluation.tables import format_markdown


def test_format_markdown_has_only_measured_columns_and_escapes_pipes():
    rows = [SystemScores(name="a|b", bleu=30), SystemScores(name="007", bleu=8.126, speed_up=2)]
    header, _, *body, _, signature = format_markdown(rows, {"bleu": "tok:13a"}).splitlines()
    cells = [[cell.strip() for cell in line[1:-1].split(" | ")] for line in (header, *body)]
    assert cells == [["System", "BLEU", "Speed-up"], ["a\\|b", "30.00", ""], ["007", "8.13", "2.0×"]]
    assert signature == "- bleu: `tok:13a`"

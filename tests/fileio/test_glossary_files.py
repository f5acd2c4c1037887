import pytest
from commands import run_cli, run_cli_expecting_error

from reordernat import Glossary, InputError, SettingsError


def load_entries(path, data):
    path.write_bytes(data)
    return Glossary.load(path, source_lang="en", target_lang="de").list_entries()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("deepl.csv", b'"door","Pforte","EN","DE"\n"door","porte","EN","FR"\n'),
        ("deepl.csv", b"door,Pforte,en-US,de\n"),
        ("deepl.csv", b"source,target,source_lang,target_lang\ndoor,Pforte,en,de\ndoor,porte,en,fr\n"),
        ("deepl.csv", b"EN , DE,door,Pforte,a note\n"),
        ("omegat.txt", b"# Glossary, separated by tabs\ndoor\tPforte\tA comment\n# Another\n"),
        ("excel.csv", b"sep=|\r\ndoor|Pforte\r\n"),
        ("excel.txt", "\ufeffsource\ttarget\r\ndoor\tPforte\r\n".encode("utf-16-le")),
        ("excel.txt", b'door\tPforte\t"two\r\nlines"\r\n'),
        ("mac.csv", b"source,target\rdoor,Pforte\r"),
        ("numbered.csv", b"1,door,Pforte\n"),
        ("labeled.csv", b"id,note,en,de\n1,a,door,Pforte\n"),
        ("labeled.csv", b"deu_Latn,eng_Latn\nPforte,door\n"),
    ],
)
def test_glossary_export_gives_its_entries(tmp_path, name, data):
    assert load_entries(tmp_path / name, data) == [("door", "Pforte")]


@pytest.mark.parametrize("entry", [("to", "an"), ("it", "es"), ("#tag", "#Marke"), ("cat", "Katze")])
def test_glossary_first_entry_is_neither_header_nor_comment(tmp_path, entry):
    assert load_entries(tmp_path / "a.csv", ",".join(entry).encode()) == [entry]


@pytest.mark.parametrize(
    ("data", "message"), [(b"door,porte,EN,FR\n", "no entry from en to de"), (b"fr,es\na,b\n", "no column for en")]
)
def test_glossary_for_other_languages_is_error(tmp_path, data, message):
    with pytest.raises((InputError, SettingsError), match=message):
        load_entries(tmp_path / "a.csv", data)


def test_glossary_has_encoding_of_its_own(tmp_path):
    (glossary := tmp_path / "terms.csv").write_bytes("Zoë;Chloë\n".encode("cp1252"))
    arguments, stdin = ("translate", "--glossary", glossary), "Zoë\n".encode()
    assert "--glossary-encoding" in run_cli_expecting_error(*arguments, stdin=stdin)
    assert run_cli(*arguments, "--glossary-encoding", "cp1252", stdin=stdin) == "Chloë\n"

import pytest

from reordernat.fileio.atomic import write_atomically, write_text


def test_write_atomically_keeps_old_file_after_error(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(ZeroDivisionError), write_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        raise ZeroDivisionError
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_write_atomically_follows_symlink_and_keeps_permissions(tmp_path):
    private_path, link = tmp_path / "private", tmp_path / "link"
    private_path.touch(0o600)
    link.symlink_to(private_path)
    write_text(link, "new")
    assert (private_path.read_text(), private_path.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)

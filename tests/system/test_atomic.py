import pytest

from fasrank.system.atomic import atomic_write, check_output


def test_a_failed_write_leaves_the_old_file_and_no_scraps(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_write_follows_a_link_and_keeps_the_permissions(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    path.chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    with atomic_write(link) as scratch:
        scratch.write_text("new")
    assert link.is_symlink() and path.read_text() == "new" and path.stat().st_mode & 0o777 == 0o600


def test_an_input_is_recognised_under_another_name(tmp_path):
    (source := tmp_path / "in.csv").write_text("data")
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    for name in ("in.csv", "soft", "hard"):
        with pytest.raises(ValueError, match="would overwrite the input"):
            check_output(tmp_path / name, [tmp_path / "absent", source])


def test_a_folder_or_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(ValueError, match="is a folder"):
        check_output(tmp_path)
    with pytest.raises(ValueError, match="does not exist"):
        check_output(tmp_path / "absent" / "out.csv")

"""A report replaces its own files, and no others."""

import json
from pathlib import Path

import pytest

from evochain.report import folder as module
from evochain.report.folder import MANIFEST, Folder, digest
from trees.common.errors import InputError

FIRST = {"index.html": b"page 1", "results.json": b"results 1", "figure-old.pdf": b"old", "table-law.csv": b"law 1"}
SECOND = {"index.html": b"page 2", "results.json": b"results 2", "figure-new.pdf": b"new", "table-law.csv": b"law 2"}


def held(path):
    return {file.name: file.read_bytes() if file.is_file() else None for file in path.iterdir()}


def visible(path):
    return {name: data for name, data in held(path).items() if name != MANIFEST}


@pytest.fixture
def out(tmp_path):
    Folder(tmp_path / "deep" / "out").replace(FIRST)
    return tmp_path / "deep" / "out"


def test_a_second_run_removes_its_stale_files_and_keeps_all_others(out):
    mine = {"notes.txt": b"mine", "figure-mine.pdf": b"mine too"}
    for name, data in mine.items():
        (out / name).write_bytes(data)
    (out / "results.json").unlink()
    Folder(out).replace(SECOND)
    assert visible(out) == SECOND | mine
    assert json.loads((out / MANIFEST).read_text())["files"] == {name: [digest(out / name)] for name in SECOND}


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("figure-new.pdf", b"mine", "no record of writing figure-new.pdf"),
        ("figure-new.pdf", b"new", "no record of writing figure-new.pdf"),
        ("table-law.csv", b"my edit", "table-law.csv changed after"),
        ("figure-old.pdf", b"my edit", "figure-old.pdf changed after"),
        (MANIFEST, b"{", "not as evochain wrote it"),
        (MANIFEST, b"[]", "not as evochain wrote it"),
        (MANIFEST, b'{"format": 2, "files": {}}', "not as evochain wrote it"),
    ],
)
def test_a_foreign_or_edited_file_stops_the_run_before_anything_is_written(out, name, data, message):
    (out / name).write_bytes(data)
    before = held(out)
    with pytest.raises(InputError, match=message):
        Folder(out).replace(SECOND)
    assert held(out) == before


@pytest.mark.parametrize("name", ["../victim.csv", "table-a/../../victim.csv", "{victim}", "notes.txt", "index.html\n"])
def test_a_manifest_names_only_files_that_a_report_writes(out, name):
    victim = out.parent / "victim.csv"
    for file in (victim, out / "notes.txt"):
        file.write_text("mine")
    manifest = json.loads((out / MANIFEST).read_text())
    manifest["files"][name.format(victim=victim)] = [digest(victim)]
    (out / MANIFEST).write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="not as evochain wrote it"):
        Folder(out).replace(SECOND)
    assert victim.read_text() == (out / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["index.html", "figure-new.pdf", MANIFEST])
def test_links_are_neither_followed_nor_replaced(out, name):
    elsewhere = out.parent / "elsewhere"
    if (out / name).exists():
        (out / name).rename(elsewhere)
    (out / name).symlink_to(elsewhere)
    before = held(out), held(out.parent)
    with pytest.raises(InputError, match="Nothing was written"):
        Folder(out).replace(SECOND)
    assert (out / name).is_symlink()
    assert (held(out), held(out.parent)) == before


def test_the_input_is_kept_even_if_a_report_wrote_it(out):
    with pytest.raises(InputError, match="its own input"):
        Folder(out, [out / "table-law.csv"]).replace(SECOND)


@pytest.mark.parametrize("place", ["index.html", "index.html/inside"])
def test_a_file_is_no_folder(out, place):
    with pytest.raises(InputError, match="needs a folder"):
        Folder(out / place).check()


@pytest.mark.parametrize("survived", range(11))
def test_an_interruption_at_any_step_leaves_whole_files_and_blocks_nothing(out, monkeypatch, survived):
    steps, replace = iter(range(survived)), Path.replace

    def interrupted(path, target):
        if next(steps, None) is None:
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        try:
            Folder(out).replace(SECOND)
        except KeyboardInterrupt:
            assert survived < 10
    found = visible(out)
    assert all(data in (FIRST.get(name, b""), SECOND.get(name, b"")) for name, data in found.items())
    assert "index.html" not in found or found in (FIRST, SECOND)
    third = {"index.html": b"page 3", "results.json": b"results 3"}
    Folder(out).replace(third)
    assert visible(out) == third


def test_a_full_disk_leaves_the_last_report_whole(out, monkeypatch):
    def full(path, data):
        raise OSError(28, "No space left on device")

    before = held(out)
    monkeypatch.setattr(module, "write_atomically", full)
    with pytest.raises(OSError, match="No space"):
        Folder(out).replace(SECOND)
    assert held(out) == before


def test_the_drafts_of_a_killed_run_are_removed_by_the_next(out):
    for folder, name in [("a", "index.html"), ("a", ".0123.part"), ("mine", "notes.txt")]:
        (out / f".evochain-{folder}.part").mkdir(exist_ok=True)
        (out / f".evochain-{folder}.part" / name).touch()
    Folder(out).replace(SECOND)
    assert visible(out) == SECOND | {".evochain-mine.part": None}

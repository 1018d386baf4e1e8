import errno
import importlib
import sys
from pathlib import Path

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from trees.common.machine.kernel_cache import _ingredients

SOURCES = {
    "toy_constants": "import numpy as np\nOFFSET = 1\nFACTOR = 2\nTABLE = np.arange(2000) * (np.arange(2000) != 900)",
    "toy_tools": """
import toy_constants
from toy_constants import OFFSET
from trees.common.machine.jit import helper, inner_kernel

@helper
def shifted(x):
    return x + OFFSET

@inner_kernel
def scaled(x):
    return toy_constants.FACTOR * shifted(x)
""",
    "toy_kernels": """
from toy_constants import TABLE
from toy_tools import scaled
from trees.common.machine.jit import kernel

@kernel
def solve(x):
    return scaled(x) + TABLE[901] - 901
""",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Import the toy kernel as a new process would."""
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def forget():
        for name in SOURCES:
            sys.modules.pop(name, None)

    def load():
        forget()
        return importlib.import_module("toy_kernels").solve

    yield load
    forget()


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def fill_the_disk(monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_save_data", fail)


@pytest.mark.parametrize(
    ("module", "old", "new", "value"),
    [
        ("toy_tools", "x + OFFSET", "x - OFFSET", 18),
        ("toy_constants", "OFFSET = 1", "OFFSET = 5", 30),
        ("toy_constants", "FACTOR = 2", "FACTOR = 3", 33),
        ("toy_constants", "!= 900", "!= 901", 22 - 901),
    ],
)
def test_an_edit_to_another_file_reaches_the_kernel(load, tmp_path, module, old, new, value):
    imported_before = load()
    edit(tmp_path / f"{module}.py", old, new)
    assert imported_before(10) == 22
    assert load()(10) == value


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_truncated_file_is_replaced(load, tmp_path, suffix, share):
    load()(10)
    for file in tmp_path.rglob(f"*.{suffix}"):
        file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    for hits in (0, 1):
        solve = load()
        assert solve(10) == 22
        assert solve.stats.cache_hits.total() == hits


def test_a_failed_write_does_not_revive_old_code(load, tmp_path, monkeypatch):
    load()(10)
    edit(tmp_path / "toy_kernels.py", "- 901", "- 801")
    fill_the_disk(monkeypatch)
    assert [load()(10), load()(10)] == [122, 122]


def test_no_folder_can_be_written(load, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied")

    imported_before = load()
    monkeypatch.setattr("os.makedirs", refuse)
    assert [imported_before(10), load()(10)] == [22, 22]
    assert not list(tmp_path.rglob("*.nb?"))


def test_no_kernel_is_described_by_an_address():
    """Its key would differ in each process, which would then compile it anew."""
    root = Path(__file__).parents[3]
    files = [file for package in ("trees", "markov") for file in (root / package).rglob("*.py")]
    kernels = []
    for file in files:
        if "trees.common.machine.jit import" in file.read_text(encoding="utf-8"):
            module = importlib.import_module(".".join(file.relative_to(root).with_suffix("").parts))
            kernels += [value for value in vars(module).values() if hasattr(value, "py_func")]
    assert kernels
    assert [text for kernel in kernels for text in _ingredients(kernel, (), set()) if " at 0x" in text] == []

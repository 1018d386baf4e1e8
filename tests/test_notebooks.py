"""Every notebook runs from top to bottom, and its committed copy reads well without being run.

`python -m tests.test_notebooks [NOTEBOOK ...]` runs the notebooks in the same way and stores their new outputs.
"""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
MOST_BYTES = 400_000

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def executed(path, folder):
    """The notebook after a run in `folder`."""
    # With no folder of kernel specifications, the only kernel is ipykernel's own, in this interpreter.
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        nbformat.read(path, as_version=4),
        km=kernel,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(folder)}},
    )
    return client.execute(cleanup_kc=True, env=os.environ | {"MPLBACKEND": "inline"})


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def assert_readable(notebook):
    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    assert not [output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"]
    formats = {name for output in outputs for name in output.get("data", ())}
    assert "image/png" in formats
    assert formats <= {"text/plain", "text/html", "text/latex", "image/png"}


def test_the_lessons_are_found():
    assert len(NOTEBOOKS) >= 5


@each_notebook
def test_a_notebook_runs_and_leaves_no_files(path, tmp_path):
    assert_readable(executed(path, tmp_path))
    assert not list(tmp_path.iterdir())


@each_notebook
def test_a_notebook_is_committed_with_the_outputs_of_one_run(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert_readable(notebook)
    cells = code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert all(cell.outputs for cell in cells[1:]), "only the imports may show nothing"
    assert not any(cell.metadata for cell in cells)
    assert path.stat().st_size < MOST_BYTES


if __name__ == "__main__":
    for path in sys.argv[1:] or NOTEBOOKS:
        with tempfile.TemporaryDirectory() as folder:
            nbformat.write(executed(path, folder), path)

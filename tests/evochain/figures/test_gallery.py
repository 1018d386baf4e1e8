"""The manual's page on figures shows every kind.

`python -m tests.evochain.figures.test_gallery` runs the examples of that page and stores its two images.
"""

import io
import re
import shutil
import tempfile
from contextlib import chdir

from PIL import Image

from evochain import figures
from tests.manual import DOCS, ROOT, blocks
from tests.test_docs import run_python

PAGE = DOCS / "reference" / "figures.md"
KINDS = set(figures.__all__) - {"column", "data", "render", "save"}
ACROSS, MARGIN = 3, 30


def test_the_page_draws_every_kind_of_figure():
    examples = "".join(block for _, block in blocks(PAGE))
    assert KINDS - set(re.findall(r"figures\.(\w+)\(", examples)) == set()


def side_by_side(axes):
    """The figures in rows, at half the resolution of their own files."""
    tiles = [Image.open(io.BytesIO(figures.render(ax, "png"))) for ax in axes]
    rows = [tiles[k : k + ACROSS] for k in range(0, len(tiles), ACROSS)]
    width = max(tile.width for tile in tiles) + 2 * MARGIN
    heights = [max(tile.height for tile in row) + 2 * MARGIN for row in rows]
    sheet = Image.new("RGB", (ACROSS * width, sum(heights)), "white")
    for number, row in enumerate(rows):
        for place, tile in enumerate(row):
            sheet.paste(tile, (place * width + MARGIN, sum(heights[:number]) + MARGIN))
    return sheet.reduce(2)


if __name__ == "__main__":
    shown = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(ROOT / "examples", "examples")
        for _, block in blocks(PAGE):
            run_python(block, shown, PAGE)
        shutil.copy("counterexample.png", DOCS / "images")
    side_by_side(shown["gallery"]).save(DOCS / "images" / "gallery.png", optimize=True)

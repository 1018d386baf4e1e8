"""Reading the manual: its pages, their examples and links, and the names on the API page."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    """The language and the text of each fenced block."""
    return FENCED.findall(page.read_text(encoding="utf-8"))


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def links(text):
    """The path and the anchor of each link or image within the repository. Either may be empty."""
    targets = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"\s]+)', re.sub(r"`[^`]*`", "", text))
    return [target.partition("#")[::2] for target in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def api_names():
    """The names in the first column of the API page, by package."""
    text = (DOCS / "reference" / "api.md").read_text(encoding="utf-8")
    names = {}
    for package, table in re.findall(r"^## `(.+)`\n((?:(?!## ).*\n)*)", text, re.MULTILINE):
        first_column = " ".join(re.findall(r"^\| (`[^|]*)", table, re.MULTILINE))
        names[package] = set(re.findall(r"`(\w+)`", first_column))
    return names

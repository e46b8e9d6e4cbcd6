"""The manual's links resolve, and its generated pages are those of the present code."""

import re
from functools import partial
from pathlib import Path

from anna.core import hookspecs
from scripts.generate_reference import pages

ROOT = Path(__file__).parents[1]
FOLDERS = ("docs", "examples", "plugins_contrib")


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if anchor and target.is_dir():
            target /= "README.md"
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def test_every_relative_link_and_anchor_resolves():
    found = [*ROOT.glob("*.md"), *(page for folder in FOLDERS for page in (ROOT / folder).rglob("*.md"))]
    assert [f"{page.relative_to(ROOT)}: {link}" for page in found for link in broken_links(page)] == []


def test_a_missing_file_or_anchor_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `[a.b]` table\n[1](#the-ab-table) [2](#other) [3](gone.md) [4](https://example.org)"
    )
    assert list(broken_links(page)) == ["#other", "gone.md"]


def test_the_plugin_api_names_every_hook():
    page = (ROOT / "docs/reference/plugin-api.md").read_text("utf-8")
    assert [name for name in vars(hookspecs) if name.startswith("anna_") and f"`{name}" not in page] == []


def test_the_generated_reference_is_current():
    slashed = partial(re.sub, r"\\+", "/")  # Windows shows the default paths with backslashes
    stale = [path.name for path, text in pages().items() if slashed(path.read_text("utf-8")) != slashed(text)]
    assert not stale, "Run `make docs`."

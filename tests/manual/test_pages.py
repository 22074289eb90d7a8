"""Checks the manual's links, and the page that lists the passes. WEFT_UPDATE=1 rewrites that."""

import os
import re
import subprocess
import unittest
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*/*.md"))]


def prose_of(page: Path) -> str:
    return re.sub(r"^ *```.*?```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links_of(page: Path) -> Iterator[tuple[Path, str]]:
    """The file and the anchor of each link within the repository."""
    for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose_of(page)):
        yield (page.parent / target).resolve() if target else page, anchor


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings}


class Pages(unittest.TestCase):
    def test_each_link_leads_somewhere(self) -> None:
        broken = [
            f"{page.name}: {target.name}#{anchor}"
            for page in PAGES
            for target, anchor in links_of(page)
            if not target.exists() or (anchor and anchor not in anchors_of(target))
        ]
        self.assertEqual(broken, [], "\n".join(broken))

    def test_another_page_links_to_each_page(self) -> None:
        linked = {target for page in PAGES for target, _ in links_of(page) if target != page}
        self.assertEqual(set(PAGES[1:]) - linked, set())

    def test_only_pages_for_contributors_need_the_test_material(self) -> None:
        for page in PAGES:
            if page.parent.name != "contributing":
                self.assertNotRegex(page.read_text(), r"\.\./shared|WEFT_SHARED", page.name)

    def test_the_table_of_passes_is_current(self) -> None:
        listing = subprocess.check_output([os.environ["WEFT"], "passes"], text=True)
        rows = re.findall(r"^(\w+) +(.*?)( \(optional\))?$", listing, re.MULTILINE)
        self.assertEqual(len(rows), len(listing.splitlines()))
        header = "| Pass | Optional | What it does |\n| --- | --- | --- |\n"
        table = "".join(
            f"| `{name}` | {'yes' if optional else ''} | {summary} |\n"
            for name, summary, optional in rows
        )
        page = ROOT / "docs/reference/passes.md"
        current = page.read_text().partition(header)[0] + header + table
        if "WEFT_UPDATE" in os.environ:
            page.write_text(current)
        self.assertEqual(page.read_text(), current, "run this test with WEFT_UPDATE=1")


if __name__ == "__main__":
    unittest.main()

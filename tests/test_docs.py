import re

from scripts.references import ROOT, references

PAGES = list(ROOT.glob("docs/**/*.md"))


async def test_the_references_match_the_code():
    for path, text in (await references()).items():
        assert path.read_text(encoding="utf-8") == text, "Run: python scripts/references.py"


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("benchmarks/*.md"), *PAGES]:
        for link in re.findall(r"\]\((?!https?:)([^)]+)", page.read_text(encoding="utf-8")):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name} links to {link}")
    assert not broken


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert not [page for page in PAGES if f"({page.relative_to(ROOT)})" not in readme]


def test_every_file_that_a_page_names_is_there():
    named = re.compile(r"[` ]((?:bot|cogs|tests|scripts|benchmarks)/[\w./-]*[a-z])[` ]")
    pages = [ROOT / "README.md", ROOT / "tests/sim/README.md", *PAGES]
    paths = {path for page in pages for path in named.findall(page.read_text(encoding="utf-8"))}
    assert paths and not [path for path in paths if not (ROOT / path).exists()]

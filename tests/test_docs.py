import re

from scripts.references import ROOT, references


async def test_the_references_match_the_code():
    for path, text in (await references()).items():
        assert path.read_text(encoding="utf-8") == text, "Run: python scripts/references.py"


def test_every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"

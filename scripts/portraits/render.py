# /// script
# requires-python = ">=3.11"
# dependencies = ["pillow>=11", "resvg-py>=0.5"]
# ///
"""Turn the drawings in this folder into the cast's pictures.

    uv run scripts/portraits/render.py

Each drawing is a flat SVG. Every top-level element is treated as one piece of cut paper and
casts a shadow on those beneath it; group shapes to keep them on the same piece.
"""

import io
from pathlib import Path
from xml.etree import ElementTree

import resvg_py
from PIL import Image

DRAWINGS = Path(__file__).resolve().parent
CHARACTERS = DRAWINGS.parents[1] / "characters"
SIZE = 512
SVG = "http://www.w3.org/2000/svg"
PAPER = f"""
<filter xmlns="{SVG}" id="paper" filterUnits="userSpaceOnUse" x="-20" y="-20"
        width="{SIZE + 40}" height="{SIZE + 40}" color-interpolation-filters="sRGB">
  <feDropShadow dx="2" dy="4" stdDeviation="2.2" flood-color="#1a1024" flood-opacity="0.38"/>
</filter>
"""


def as_cut_paper(drawing: Path) -> str:
    root = ElementTree.parse(drawing).getroot()
    for piece in root:
        piece.set("filter", "url(#paper)")
    root.append(ElementTree.fromstring(PAPER))
    return ElementTree.tostring(root, encoding="unicode")


def render(drawing: Path) -> Image.Image:
    png = resvg_py.svg_to_bytes(svg_string=as_cut_paper(drawing), width=SIZE * 2, height=SIZE * 2)
    picture = Image.open(io.BytesIO(png)).convert("RGB").reduce(2)
    # A palette keeps the file small, and flat colours need no dithering.
    return picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)


def main() -> None:
    for drawing in sorted(DRAWINGS.glob("*.svg")):
        target = CHARACTERS / f"{drawing.stem}.png"
        render(drawing).save(target, optimize=True)
        print(f"{target.name}: {target.stat().st_size / 1000:.0f} KB")


if __name__ == "__main__":
    main()

"""The parts of an SVG picture. They use attributes, not CSS, which slide and word programs ignore."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from plaintree.render.picture.colours import INK, PAPER, Swatch
from plaintree.render.picture.typeset import Line, own_fonts


class Block(NamedTuple):
    """Lines of text, one under another, each with its colour."""

    lines: Sequence[tuple[Line, str]]
    width: float
    height: float

    @classmethod
    def of(cls, *parts: tuple[Iterable[Line], str]) -> "Block":
        lines = [(line, colour) for wrapped, colour in parts for line in wrapped]
        width = max((line.width for line, _ in lines), default=0.0)
        return cls(lines, width, sum(line.style.leading for line, _ in lines))

    def draw(self, x: float, top: float, is_centred: bool = True) -> str:
        parts = []
        for line, colour in self.lines:
            size, leading = line.style.size, line.style.leading
            looks = ' font-weight="bold"' if line.style.is_bold else ""
            if is_centred:
                looks += ' text-anchor="middle"'
            if colour != INK:
                looks += f' fill="{colour}"'
            if fonts := own_fonts(line.text):
                looks += f' font-family="{fonts}"'
            if line.is_exact:
                looks += f' textLength="{line.width:.1f}" lengthAdjust="spacingAndGlyphs"'
            parts.append(
                f'<text x="{x:.1f}" y="{top + leading / 2 + size * 0.35:.1f}" font-size="{size:g}"{looks}>'
                f"{escape(line.text, quote=False)}</text>"
            )
            top += leading
        return "".join(parts)


def rectangle(x: float, y: float, width: float, height: float, fill: str, more: str = "") -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{fill}"{more}/>'


def fill_of(swatch: Swatch) -> str:
    return swatch.colour if swatch.hatch is None else f"url(#{_pattern_name(swatch)})"


def patterns(swatches: Iterable[Swatch]) -> str:
    return "".join(
        f'<pattern id="{_pattern_name(swatch)}" width="4" height="4" patternUnits="userSpaceOnUse" '
        f'patternTransform="rotate({swatch.hatch})">'
        f"{rectangle(0, 0, 4, 4, swatch.colour)}{rectangle(0, 0, 1.3, 4, PAPER)}</pattern>"
        for swatch in swatches
        if swatch.hatch is not None
    )


def _pattern_name(swatch: Swatch) -> str:
    """Pictures in one page share their names, so a name must fix the look."""
    return f"hatch-{swatch.colour[1:]}-{swatch.hatch}"

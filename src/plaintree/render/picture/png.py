"""An SVG picture as PNG, by resvg and the machine's fonts."""

import struct
import unicodedata
import zlib
from html import escape
from typing import Any

from plaintree.errors import PlaintreeError, SettingError
from plaintree.extras import import_extra
from plaintree.render.picture.svg import Drawing
from plaintree.render.picture.typeset import FONTS

_SCALE = 2.0  # Sharp on dense screens and in print.
_MAX_PIXELS, _MAX_SIDE = 80_000_000, 32_000  # Beyond these, many viewers refuse the file.
_CELL = 24
_NO_LETTER = "\U0010fffd"  # No font has it, so it is drawn as whatever a font lacks is.

# By the first word of a letter's Unicode name: the font, and its package in Debian and Ubuntu.
_CJK = ("Noto Sans CJK", "fonts-noto-cjk")
_FONT_ADVICE = {
    "HANGUL": ("Nanum Gothic", "fonts-nanum"),
    "LATIN": ("Liberation Sans", "fonts-liberation"),
    "CJK": _CJK,
    "HIRAGANA": _CJK,
    "KATAKANA": _CJK,
}


def draw_png(drawing: Drawing) -> bytes:
    resvg = import_extra("resvg_py", "png", "Writing PNG")
    width, height = drawing.width, drawing.height
    scale = min(_SCALE, (_MAX_PIXELS / width / height) ** 0.5, _MAX_SIDE / max(width, height))
    if scale < 1:
        raise SettingError(
            f"The picture is {width:,} by {height:,} pixels, which is too large for PNG. "
            "Limit its depth, or save it as SVG."
        )
    lacking = _letters_without_font(resvg, drawing.svg)
    if lacking:
        font, package = _advice(lacking[0])
        raise PlaintreeError(
            f"No installed font has the letter {lacking[0]!r}, so the PNG could not show it. Install {font} "
            f"(on Debian or Ubuntu: apt install {package}), or save the picture as SVG."
        )
    return bytes(resvg.svg_to_bytes(svg_string=drawing.svg, zoom=scale))


def _advice(letter: str) -> tuple[str, str]:
    if letter >= "\U0001f000" and unicodedata.category(letter) == "So":
        return "Noto Color Emoji", "fonts-noto-color-emoji"
    script = unicodedata.name(letter, "unnamed").split()[0].split("-")[0]
    return _FONT_ADVICE.get(script, ("the Noto Sans fonts", "fonts-noto-core"))


def _letters_without_font(resvg: Any, text: str) -> list[str]:
    """resvg draws a box in silence. So draw each letter in a row of its own, and look for that box."""
    letters = sorted(letter for letter in set(text) if not letter.isascii())
    letters = ["a", *(letter for letter in letters if unicodedata.category(letter)[0] in "LNPS")]
    rows = "".join(
        f'<text x="4" y="{_CELL * row + 16}">{escape(letter)}</text>'
        for row, letter in enumerate([_NO_LETTER, _NO_LETTER, *letters])
    )
    n_rows = len(letters) + 2
    strip = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_CELL}" height="{_CELL * n_rows}" '
        f'font-family="{FONTS}" font-size="11">{rows}</svg>'
    )
    pixels = _scanlines(bytes(resvg.svg_to_bytes(svg_string=strip)))
    size = len(pixels) // n_rows
    _, box, *cells = (pixels[start : start + size] for start in range(0, len(pixels), size))
    return [letter for letter, cell in zip(letters, cells, strict=True) if cell == box]


def _scanlines(png: bytes) -> bytes:
    """Still filtered, but equal pixels under an equal row are filtered alike."""
    position, chunks = 8, []
    while position < len(png):
        length, kind = struct.unpack_from(">I4s", png, position)
        if kind == b"IDAT":
            chunks.append(png[position + 8 : position + 8 + length])
        position += length + 12
    return zlib.decompress(b"".join(chunks))

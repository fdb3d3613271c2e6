"""Finds the table among the titles, notes and empty rows that people put around it."""

import re
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, islice

from plaintree.errors import DataError
from plaintree.files.gaps import is_gap_among_numbers
from plaintree.files.grid import Grid, NumberedRows, Row, cell_text, sample_size, tidy
from plaintree.files.notes import Notes, quoted
from plaintree.files.numbers import is_number, is_unit
from plaintree.limits import check_shape

_MAX_TITLE_ROWS = 40
_MAX_FOOTER_ROWS = 20
_RULE = re.compile(r"[-+=|: ]*(---|===|:-|-:)[-+=|: ]*|```\w*|\"?sep=.?")
_TOTAL = re.compile(
    r"((grand )?totals?|sum|average|mean|summe|gesamt|totale|totaal|итого|합계|총계|合計|合计|总计):?",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(
    r"(#|\*+) .*|(sources?|notes?|exported|generated)\b.*[: ].+|\(\d+ rows?.*\)", re.IGNORECASE
)

Line = tuple[int, list[str]]  # A row's number and its tidied texts.


@dataclass
class Layout:
    source: Callable[[], NumberedRows]
    label: str
    row_word: str
    notes: Notes
    header: list[str]  # As wide as a row. All blank if there is none.
    positions: list[int]  # Of the columns that have a name or a value.
    first_number: int  # Of the first row of data.
    has_totals_as_data: bool

    def grid(self, format: str) -> Grid:
        names = [self.header[position] or f"column {position + 1}" for position in self.positions]
        unnamed = {name for name, at in zip(names, self.positions, strict=True) if not self.header[at]}
        return Grid(self.label, format, names, self.rows, self.row_word, unnamed)

    def rows(self) -> NumberedRows:
        """The last rows are held back until it is known whether they are a footer."""
        held: deque[tuple[int, Row, bool]] = deque()
        width, lead = len(self.header), self.positions[0]
        is_whole = len(self.positions) == width
        empty: list[int] = []
        n_empty, is_after_empty = 0, False
        for number, row in self.source():
            if number < self.first_number:
                continue
            first = row[lead] if len(row) == width else None
            if first is None or (
                type(first) is str and (not first.strip("-=:`+ \t") or first == self.header[lead])
            ):
                texts = texts_of(row)
                if texts == self.header and any(texts) and width > 1:
                    self.notes.add("Skipped the header where it is repeated.")
                    continue
                if _is_empty(texts) and not (width == 1 and row == [""]):
                    n_empty, is_after_empty = n_empty + 1, True
                    empty = empty or ([number] if len(row) > 1 else [])
                    continue
            held.append((number, row, is_after_empty))
            is_after_empty = False
            if len(held) > _MAX_FOOTER_ROWS:
                number, row, _ = held.popleft()
                yield number, row if is_whole and len(row) == width else self._fitted(number, row)
        while held and self.is_footer(*held[-1][1:]):
            number, row, _ = held.pop()
            self.notes.add(f"Skipped {self.row_word} {number}, below the table: {_gist(texts_of(row))}.")
        for number, row, _ in held:
            yield number, self._fitted(number, row)
        if empty:
            self.notes.add(f"Skipped {n_empty:,} empty row(s), such as {self.row_word} {empty[0]}.")

    def is_footer(self, row: Row, is_after_empty: bool) -> bool:
        filled = [text for text in texts_of(row) if text]
        if len(self.positions) == 1 or not filled:
            return False
        if _TOTAL.fullmatch(filled[0]) and not self.has_totals_as_data:
            return all(is_number(text) or is_gap_among_numbers(text) for text in filled[1:])
        is_alone = len(filled) == 1 or len(row) < len(self.positions)
        is_prose = is_after_empty and len(filled) == 1 and filled[0].count(" ") > 1
        return is_prose or (is_alone and bool(_FOOTNOTE.fullmatch(filled[0])))

    def _fitted(self, number: int, row: Row) -> Row:
        width, place = len(self.header), f"{self.label}, {self.row_word} {number},"
        if not self.positions[-1] < len(row) <= width:
            advice = " Put a cell that holds the separator in quotes." if len(row) > width else ""
            raise DataError(
                f"{place} has {len(row):,} cell(s), but the table has {width:,} columns: "
                f"{_gist(texts_of(row))}.{advice}"
            )
        kept = [row[position] for position in self.positions]
        if sum(map(bool, texts_of(kept))) < sum(map(bool, texts_of(row))):
            raise DataError(f"{place} has a value in a column with no name. Name that column.")
        return kept


def texts_of(row: Row) -> list[str]:
    return [tidy(cell_text(cell)) for cell in row]


def _is_empty(texts: list[str]) -> bool:
    """Rules drawn with dashes, as in Markdown, hold nothing either."""
    return all(not text or _RULE.fullmatch(text) for text in texts)


def _gist(texts: list[str]) -> str:
    return quoted(", ".join(filter(None, texts)))


def find_layout(
    source: Callable[[], NumberedRows], label: str, row_word: str, header_number: int | None, notes: Notes
) -> Layout:
    lines = _first_lines(source(), header_number or 0)
    if not lines:
        raise DataError(
            f"{label} is empty" + (f" from {row_word} {header_number} on." if header_number else ".")
        )
    start = _find_header(lines) if header_number is None else 0
    if start:
        notes.add(
            f"Skipped what is above {row_word} {lines[start][0]}, from {_gist(lines[0][1])} on. "
            f"If the header is elsewhere, set --header."
        )
    (number, header), *body = lines[start:]
    if header_number == 0 or (header_number is None and _is_data(header, body)):
        if header_number is None:
            notes.add(
                f"Found no header, so the columns are numbered. If there is one, set --header {number}."
            )
        header, body, number = [""] * len(header), lines[start:], number - 1
    elif (
        header_number is None
        and sum(is_number(name) and not name.isdecimal() for name in header) > len(header) / 2
    ):
        notes.add(f"Took {_gist(header)} for the names. If that is a row of data, set --header 0.")
    elif body and _is_units(body[0][1], body[1:]):
        (number, units), *body = body
        notes.add(f"Skipped {row_word} {number}, which holds units: {_gist(units)}.")
    header = _as_wide_as_rows(header, [texts for _, texts in body], notes)
    full = [texts for _, texts in body if len(texts) == len(header)]
    positions = [at for at, name in enumerate(header) if name or any(texts[at] for texts in full)]
    if len(positions) < len(header):
        notes.add(f"Skipped {len(header) - len(positions):,} empty column(s) with no name.")
    has_totals = any(_TOTAL.fullmatch(next(filter(None, texts))) for _, texts in body[:-2])
    return Layout(source, label, row_word, notes, header, positions, number + 1, has_totals)


def _first_lines(rows: NumberedRows, first_number: int) -> list[Line]:
    numbered = ((number, texts_of(row)) for number, row in rows if number >= first_number)
    filled = (line for line in numbered if not _is_empty(line[1]))
    lines = list(islice(filled, _MAX_TITLE_ROWS))
    width = max((len(texts) for _, texts in lines), default=0)
    check_shape(0, width)
    # Only a column with no name calls for a longer look.
    return list(
        chain(
            lines,
            islice(
                filled, 0 if lines and all(lines[0][1]) and len(lines[0][1]) == width else sample_size(width)
            ),
        )
    )


def _find_header(lines: list[Line]) -> int:
    """The first row that fills the table's width, if it looks like names; else the first that nearly does."""
    width = Counter(len(texts) for _, texts in lines[len(lines) // 2 :]).most_common(1)[0][0]
    rows = [texts for _, texts in lines if len(texts) == width]
    used = [at for at in range(width) if any(texts[at] for texts in rows)]
    needed = used[1:] if len(used) > 1 else used  # A column of row numbers often has no name.
    heads = lines[:_MAX_TITLE_ROWS]
    broad = next((at for at, (_, texts) in enumerate(heads) if sum(map(bool, texts)) > len(used) / 2), 0)
    for index, (number, texts) in enumerate(heads):
        if not used[-1] < len(texts) <= width + 1 or not all(texts[at] for at in needed):
            continue
        below = lines[index + 1 :]
        is_set_apart = len(below) > 1 and (
            texts[0].startswith("# ") or (below[0][0] > number + 1 and below[1][0] == below[0][0] + 1)
        )
        if is_set_apart and _is_names(below[0][1], below[1:]):
            continue
        return index if index <= broad or _is_names(texts, below) else broad
    return broad


def _column(lines: list[Line], position: int) -> list[str]:
    return [texts[position] for _, texts in lines if position < len(texts)]


def _holds_numbers(texts: list[str]) -> bool:
    known = [text for text in texts[:20] if not is_gap_among_numbers(text)]
    return sum(map(is_number, known)) > len(known) / 2


def _is_names(texts: list[str], below: list[Line]) -> bool:
    return bool(below) and not any(
        text and (is_number(text) or text in _column(below, at)) for at, text in enumerate(texts)
    )


def _is_data(texts: list[str], below: list[Line]) -> bool:
    """Whether a first row is just like the rows below it. Years, or pandas' 0, 1, 2, are names."""
    counted = [int(text) for text in texts if text.isascii() and text.isdecimal() and len(text) < 5]
    is_counting = len(counted) > 1 and counted == list(range(counted[0], counted[0] + len(counted)))
    below = [line for line in below if line[1] != texts]
    if not below or (is_counting and (counted[0] == 0 or counted[0] > 1800)):
        return False
    n_alike = n_new = 0
    for position, text in enumerate(texts):
        column = _column(below, position)
        if _holds_numbers(column) and not is_gap_among_numbers(text):
            if not is_number(text):
                return False
            n_alike += 1
        elif text:
            is_new = text not in column
            n_alike += not is_new
            n_new += is_new and len(set(column)) <= len(column) / 2
    return n_alike > len(texts) / 2 and not n_new


def _is_units(texts: list[str], below: list[Line]) -> bool:
    if len(texts) < 2 or not below or any(is_number(text) for text in texts):
        return False
    over_numbers: list[str] = []
    over_words: list[str] = []
    for position, text in enumerate(texts):
        is_numeric = _holds_numbers(_column(below, position))
        (over_numbers if is_numeric else over_words).append(text)
    units = [text for text in over_numbers if text]
    return (
        bool(units)
        and all(map(is_unit, units))
        and all(not text or is_unit(text) for text in over_words)
        and (set(units) != {"-"} or not any(over_words))
    )


def _as_wide_as_rows(header: list[str], rows: list[list[str]], notes: Notes) -> list[str]:
    """Every row may end in a separator that the header lacks, and R gives its row names no heading."""
    if len(rows) < 2 or any(len(texts) != len(header) + 1 for texts in rows[:-1]):
        return header
    if not any(texts[-1] for texts in rows[:-1]):
        return [*header, ""]
    if [texts[0] for texts in rows[:-1]] == [str(number) for number in range(1, len(rows))] and len(rows) > 2:
        notes.add("The rows are numbered in a first column that the header leaves out.")
        return ["", *header]
    return header

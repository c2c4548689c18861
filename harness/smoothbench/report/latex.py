"""A sheet as LaTeX that needs no package. With graphicx loaded, a wide table shrinks to the line."""

import re
import unicodedata

from smoothbench.report.sheets import Cell, Sheet

LINES_PER_PAGE = 45
"""A float cannot break across pages, so a longer sheet becomes several."""

_ESCAPES = (
    {character: "\\" + character for character in "&%#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "$": r"{\upshape\char36}"}
    | {"±": r"$\pm$"}
)


def latex(sheet: Sheet) -> str:
    alignment = "".join("l" if column.is_text else "r" for column in sheet.columns)
    header, *lines = (
        " & ".join(map(_cell, line)) + r" \\" for line in [[Cell(c.name) for c in sheet.columns], *sheet.lines]
    )
    tables = []
    for start in range(0, len(lines), LINES_PER_PAGE):
        notes = sheet.notes if start + LINES_PER_PAGE >= len(lines) else []
        tables.append([
            r"\begin{table}", r"\centering", rf"\caption{{{_escape(sheet.title)}{' (continued)' if start else ''}}}",
            r"\footnotesize\setlength{\tabcolsep}{4pt}", rf"\sbox0{{\begin{{tabular}}{{{alignment}}}",
            r"\hline", header, r"\hline", *lines[start : start + LINES_PER_PAGE], r"\hline", r"\end{tabular}}",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\smallskip\usebox0\par\smallskip\raggedright\scriptsize",
            *(rf"{_escape(note)}\par" for note in notes), r"\end{table}",
        ])  # fmt: skip
    return "\n\\clearpage\n".join("\n".join(table) for table in tables)


def _cell(cell: Cell) -> str:
    text = _escape(cell.text)
    if cell.value is not None:
        text = re.sub(r"^-(?=\d)", "$-$", text)
    return rf"\textbf{{{text}}}" if cell.kind == "best" else text


def _escape(text: str) -> str:
    def spelled(character: str) -> str:
        if character in _ESCAPES:
            return _ESCAPES[character]
        # pdflatex stops at a character that its fonts lack; they do have Latin-1's accented letters.
        known = ord(character) < 256 and " " <= unicodedata.normalize("NFD", character)[0] <= "~"
        return character if known else f"(U+{ord(character):04X})"

    return re.sub(r"([-'])(?=\1)", r"\1{}", "".join(map(spelled, " ".join(text.split()))))  # No ligatures.

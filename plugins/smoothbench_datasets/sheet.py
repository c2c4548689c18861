"""A table with a header, as a person or a spreadsheet saved it. Every cell is held as text."""

import glob
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from smoothbench_datasets.own_data import listing
from smoothbench_datasets.sheet_lines import MAX_LINE_BYTES, MAX_TITLE_ROWS, filled_lines

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# DuckDB finds the separator. Padding and no header keep every row, a title included, so none is skipped unseen.
# An empty cell is then '', and one that a short row lacks is NULL.
_CSV = f"""$1, all_varchar = true, header = false, null_padding = true, nullstr = chr(10), quote = '"', escape = '"',
    comment = '', compression = 'none', hive_partitioning = false, max_line_size = {MAX_LINE_BYTES},
    sample_size = 2048, parallel = false"""
_SPACE = "chr(32) || chr(9) || chr(160)"
# What pandas, R and spreadsheets put above row numbers.
_UNNAMED = re.compile(r"|unnamed: ?\d+(\.\d+)?|\.\.\.\d+|index|level_0")


@contextmanager
def database() -> Iterator["DuckDBPyConnection"]:
    """An in-memory database that fetches nothing and writes nothing."""
    import duckdb

    config: Any = {"autoinstall_known_extensions": False, "autoload_known_extensions": False, "temp_directory": ""}
    with duckdb.connect(config=config) as connection:
        connection.execute("SET enable_progress_bar = false")
        try:
            yield connection
        except duckdb.OutOfMemoryException as error:
            raise ValueError("the tables do not fit in memory; an .npz archive needs less") from error


class Sheet:
    """The rows below the header. The user's text reaches SQL only as a parameter, and a column only as its number.

    Attributes:
        columns: The number of each column, from 1, by its name in lower case.
        rows: The line of the file that each row is on.
        notes: What was left out.
    """

    def __init__(self, connection: "DuckDBPyConnection", table: str, path: Path, needs: Sequence[str]) -> None:
        self.path = path
        self.notes: list[str] = []
        self._connection = connection
        self._table = table
        self._lines = filled_lines(path)
        self._read()
        header, names = self._header(needs)
        sql = "SELECT record, cells FROM {table} WHERE record < $1 AND NOT blank ORDER BY record"
        self._title = self.query(sql, header).fetchall()
        if self._title:
            self.notes.append(f"Not read: what is above the header, row {self._lines[header]}, of {path.name}.")
        self.query("DELETE FROM {table} WHERE record <= $1 OR blank", header)
        self._records = np.sort(self.query("SELECT record FROM {table}").fetchnumpy()["record"])
        self.rows = self._lines[self._records]
        if not len(self):
            raise ValueError(f"{path} has no rows below its header")
        if (row := self._first(f"cells[{len(names)}] IS NULL")) is not None:
            raise self.fault(row, f"there are fewer cells than the header's {len(names)}")
        if (row := self._first(f"trim(array_to_string(cells[{len(names) + 1}:], ''), {_SPACE}) != ''")) is not None:
            raise self.fault(row, f"there are more cells than the header's {len(names)}; quote any with a separator")
        self.columns = self._named(names, self._lines[header])

    @property
    def separator(self) -> str:
        return self.query(f"SELECT Delimiter FROM sniff_csv({_CSV})", self._pattern).fetchall()[0][0]

    @property
    def _pattern(self) -> str:
        """DuckDB takes every path for a pattern."""
        return glob.escape(str(self.path.resolve()))

    def __len__(self) -> int:
        return len(self.rows)

    def query(self, sql: str, *parameters: Any) -> "DuckDBPyConnection":
        """{table} has a row's `record`, which rises with its line, and its `cells`."""
        return self._connection.execute(sql.replace("{table}", self._table), parameters)

    def fault(self, row: int, cause: str) -> ValueError:
        return ValueError(f"{self.path}, row {self.rows[row]}: {cause}")

    def cell(self, row: int, column: str) -> str:
        sql = f"SELECT {self._text(column)} FROM {{table}} WHERE record = $1"
        return self.query(sql, int(self._records[row])).fetchall()[0][0]

    def categories(self, column: str) -> tuple[list[str], NDArray[np.int64]]:
        """The distinct texts of a column, and which of them each row has."""
        import pandas as pd

        sql = f"SELECT {self._text(column)} AS text FROM {{table}} ORDER BY record"
        codes, texts = pd.factorize(self.query(sql).fetchnumpy()["text"])
        return texts.tolist(), codes

    def check_key(self, key: Sequence[str]) -> None:
        """Refuse unless these columns are filled, and tell all rows apart."""
        for column in key:
            if (row := self._first(f"{self._text(column)} = ''")) is not None:
                raise self.fault(row, f"the {column} is missing")
        texts = ", ".join(map(self._text, key))
        sql = f"SELECT min(record, 2) AS pair FROM {{table}} GROUP BY {texts} HAVING count(*) > 1 ORDER BY pair[2]"
        if repeated := self.query(f"{sql} LIMIT 1").fetchone():
            first, again = np.searchsorted(self._records, repeated[0])
            raise self.fault(again, f"{self._quoted(again, key)} is already in row {self.rows[first]}")

    def check_title(self, other: "Sheet", columns: Sequence[str], key: str) -> None:
        """Refuse a row above the header whose `columns` all hold a `key` of `other`: sorting a file puts it there."""
        sql = f"SELECT 1 FROM {{table}} WHERE {other._text(key)} = nfc_normalize(trim($1))"
        for record, cells in self._title:
            if all(other.query(sql, cells[self.columns[column] - 1] or "").fetchone() for column in columns):
                raise ValueError(f"{self.path}, row {self._lines[record]}: there is data above the header")

    def rows_in(self, other: "Sheet", columns: Sequence[str], key: Sequence[str]) -> NDArray[np.int64]:
        """For each row, the row of `other` whose `key` equals these columns."""
        pairs = zip(columns, key, strict=True)
        equal = " AND ".join(f"{self._text(ours, 'a.')} = {other._text(theirs, 'b.')}" for ours, theirs in pairs)
        sql = f"SELECT a.record AS ours, b.record AS theirs FROM {{table}} a JOIN {other._table} b ON {equal}"
        found = self.query(sql).fetchnumpy()
        row_of = np.zeros(len(other._lines), dtype=np.int64)
        row_of[other._records] = np.arange(len(other))
        rows = np.full(len(self._lines), -1)
        rows[found["ours"]] = row_of[found["theirs"]]
        rows = rows[self._records]
        if len(unknown := np.flatnonzero(rows < 0)):
            raise self.fault(unknown[0], f"{self._quoted(unknown[0], columns)} is not in {other.path.name}")
        return rows

    def _text(self, column: str, of: str = "") -> str:
        return f"nfc_normalize(trim({of}cells[{self.columns[column]}], {_SPACE}))"

    def _quoted(self, row: int, columns: Sequence[str]) -> str:
        return " of ".join(f"{column} {self.cell(row, column)[:60]!r}" for column in columns)

    def _first(self, condition: str) -> int | None:
        record = self.query(f"SELECT min(record) FROM {{table}} WHERE {condition}").fetchall()[0][0]
        return None if record is None else int(np.searchsorted(self._records, record))

    def _read(self) -> None:
        """Fill the table, with a record for each line that is not empty."""
        import duckdb

        sql = f"""CREATE TABLE {{table}} AS SELECT (row_number() OVER () - 1)::INTEGER AS record,
            list_value(*COLUMNS(*)) AS cells, trim(concat(*COLUMNS(*)), {_SPACE}) = '' AS blank FROM read_csv({_CSV})"""
        try:
            self.query(sql, self._pattern)
        except (duckdb.InvalidInputException, duckdb.IOException) as error:
            cause = " ".join(str(error).partition("Possible")[0].split()[3:])[:300]
            if "sniffing" in cause:
                cause = "it has an unclosed quotation mark, or a mix of Windows and Unix line ends; save it again"
            raise ValueError(f"{self.path} cannot be read as a table: {cause}") from error
        if (count := self.query("SELECT count(*) FROM {table}").fetchall()[0][0]) != len(self._lines):
            sql = r"SELECT min(record) FROM {table} WHERE regexp_matches(array_to_string(cells, ''), '[\r\n]')"
            broken = self.query(sql).fetchall()[0][0]
            line = self._lines[min(count, len(self._lines) - 1) if broken is None else broken]
            raise ValueError(f"{self.path}, row {line}: a quotation mark is not closed, here or in the row above")

    def _header(self, needs: Sequence[str]) -> tuple[int, list[str]]:
        """The first record that names the most of the columns needed, and its cells up to the last that is filled."""
        sql = f"SELECT record, cells FROM {{table}} WHERE record <= {MAX_TITLE_ROWS} AND NOT blank ORDER BY record"
        top = {
            record: [":".join(map(str.strip, (cell or "").lower().split(":"))) for cell in cells]
            for record, cells in self.query(sql).fetchall()
        }
        if not top:
            raise ValueError(f"{self.path} is empty")
        header = max(top, key=lambda record: len({*needs, "label"}.intersection(top[record])))
        names = top[header][: max(number for number, name in enumerate(top[header], 1) if name or number == 1)]
        if missing := [name for name in needs if name not in names]:
            found = listing([repr(name[:60]) for name in names])
            found += "; an unclosed quotation mark can hide the separator" * (len(names) == 1)
            raise ValueError(
                f"{self.path}, row {self._lines[header]}: the header has no column {missing[0]}, only {found}"
            )
        return header, names

    def _named(self, names: Sequence[str], line: int) -> dict[str, int]:
        named = {number: name for number, name in enumerate(names, 1) if not _UNNAMED.fullmatch(name)}
        for name, count in Counter(named.values()).items():
            if count > 1:
                raise ValueError(f"{self.path}, row {line}: the header has the column {name} twice")
        if unnamed := [str(number) for number in range(1, len(names) + 1) if number not in named]:
            self.notes.append(f"Not read: column {listing(unnamed)} of {self.path.name}, an index or unnamed.")
        return {name: number for number, name in named.items()}

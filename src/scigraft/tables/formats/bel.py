"""BEL script, versions 1.0 and 2. No namespace is fetched, so none is checked."""

import re
from collections.abc import Iterator

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.tables.bel_terms import QUOTED, BelError, TooDeepError, parse_statement
from scigraft.tables.formats import bel_rows
from scigraft.tables.inputs import InputFile
from scigraft.tables.limits import MAX_CELL
from scigraft.tables.part import IsHeader, Part, row_frames
from scigraft.tables.tally import Tally

_EVIDENCE = ("evidence", "support", "supportingtext")
_SET = re.compile(r"SET\s+(?:DOCUMENT\s+)?(\w+)\s*=\s*", re.IGNORECASE)
_UNSET = re.compile(r"UNSET\s+([^#/]*)", re.IGNORECASE)
_DEFINITION = re.compile(r"DEFINE\s|SET\s+DOCUMENT\s", re.IGNORECASE)
_CONTROL = re.compile(r"SET\s+\w+\s*=|UNSET\s+[\w{]")
_STATEMENT = re.compile(r"\w+\((?:\w+\()*\w+:")
_WHOLE_STRING = re.compile(rf"({QUOTED})\s*(?:(?://|#).*)?$")
_LIST_ITEM = re.compile(rf'{QUOTED}|[^\s,{{}}"]+')
_LIST = re.compile(rf'\{{(?:{QUOTED}|[^"}}])*+\}}')


def read(file: InputFile, is_header: IsHeader) -> Part:
    def frames(tally: Tally) -> Iterator[pl.DataFrame]:
        return row_frames(_rows(file, tally), bel_rows.COLUMNS)

    return Part(file.name, bel_rows.COLUMNS, frames)


class _Context:
    """What is SET. A citation clears it, but for evidence that was set just ahead of it."""

    def __init__(self) -> None:
        self.paper = ""
        self.values: dict[str, list[str]] = {}
        self._unused: set[str] = set()
        self._carried: set[str] = set()
        self._citation_unused = False

    def cite(self, paper: str) -> None:
        ahead = "evidence" in self._unused and not self._citation_unused
        self._carried = self._unused & set(self.values) if ahead else set()
        self.values = {key: self.values[key] for key in self._carried}
        self.paper, self._citation_unused, self._unused = paper, not ahead, set()

    def assign(self, key: str, values: list[str]) -> None:
        if key == "evidence":
            # Evidence that is replaced unused was the last citation's, with its annotations.
            for carried in self._carried - self._unused:
                self.values.pop(carried, None)
            self._carried = set()
        self.values[key] = values
        self._unused.add(key)

    def unset(self, key: str) -> None:
        if key in ("all", "citation"):
            self.paper, self.values, self._citation_unused = "", {}, False
        self.values.pop(key, None)

    def use(self) -> str:
        """Mark that a statement has taken this context, and return its evidence."""
        self._unused, self._carried, self._citation_unused = set(), set(), False
        return " ".join(self.values.get("evidence", ()))


def _rows(file: InputFile, tally: Tally) -> Iterator[tuple[str, ...]]:
    context = _Context()
    for number, line in _whole_lines(file):
        if _DEFINITION.match(line):
            continue
        if setting := _SET.match(line):
            key, values = _key(setting[1]), _values(line[setting.end() :])
            if key == "citation":
                context.cite(_paper(values))
            else:
                context.assign(key, values)
        elif unsetting := _UNSET.match(line):
            for name in re.findall(r"\w+", unsetting[1]):
                context.unset(_key(name))
        else:
            place, evidence = f"{file.name}, line {number}", context.use()
            try:
                triples = parse_statement(line)
            except TooDeepError as error:
                raise ScigraftError(f"{place}: {error}.") from error
            except BelError as error:
                tally.fault(str(error), place)
                continue
            if not triples:
                tally.skip("a term with no relation", place)
            for triple in triples:
                yield bel_rows.row(*triple, evidence, context.paper, context.values)


def _key(name: str) -> str:
    return "evidence" if name.lower() in _EVIDENCE else name.lower()


def _paper(citation: list[str]) -> str:
    if len(citation) < 2:
        return "".join(citation)
    return bel_rows.paper_of(citation[0], citation[1 if len(citation) == 2 else 2].strip())


def _values(text: str) -> list[str]:
    if items := _LIST.match(text):
        return [_unquote(item) for item in _LIST_ITEM.findall(items[0])]
    if whole := _WHOLE_STRING.match(text):
        return [_unquote(whole[1])]
    if text.startswith('"'):  # It has bare quotes inside.
        return [_unquote(text[: text.rindex('"') + 1])]
    return [re.split(r"\s(?://|#)", text)[0].strip()]


def _unquote(value: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", value[1:-1]) if value.startswith('"') else value


def _whole_lines(file: InputFile) -> Iterator[tuple[int, str]]:
    """Lines without comments, joined where a backslash or an open quote continues them."""
    pieces: list[str] = []
    start = size = 0
    in_quotes = False
    for number, line in file.lines():
        line = line.strip()
        if in_quotes and (_CONTROL.match(line) or _STATEMENT.match(line)):
            if pieces[-1].endswith('"'):  # An odd quote was text, and the last one closed it.
                yield start, " ".join(pieces)
                pieces, in_quotes = [], False
            elif _CONTROL.match(line):
                raise _unclosed(file, start)
        if not line or (not in_quotes and line.startswith(("#", "//"))):
            continue
        if not pieces:
            start, size = number, 0
        size += len(line)
        if size > MAX_CELL:
            raise ScigraftError(
                f"{file.name}, line {start}: longer than the limit of {MAX_CELL:,} characters."
            )
        continued = line.endswith("\\")
        pieces.append(line[:-1].rstrip() if continued else line)
        if _SET.match(pieces[0]) and not (len(pieces) == 1 and _is_whole_setting(line)):
            in_quotes ^= line.replace("\\\\", "").replace('\\"', "").count('"') % 2 == 1
        if not continued and not in_quotes:
            yield start, " ".join(pieces)
            pieces = []
    if in_quotes and not pieces[-1].endswith('"'):
        raise _unclosed(file, start)
    if pieces:
        yield start, " ".join(pieces)


def _is_whole_setting(line: str) -> bool:
    return bool(_WHOLE_STRING.match(line.partition("=")[2].lstrip()))


def _unclosed(file: InputFile, number: int) -> ScigraftError:
    return ScigraftError(f"{file.name}, line {number}: a quote opens and is not closed.")

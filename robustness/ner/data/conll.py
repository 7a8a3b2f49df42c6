"""Read a CoNLL file: a word a line, its tags beside it, a blank line between sentences."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from robustness.errors import InputError
from robustness.ner.data.tags import Tags, ill_formed, is_tag, rewrite, types_in

MARKER = "-DOCSTART-"
_LOWER_CASE_MARKER = MARKER.lower()
_PADDING = " \t\x1a"
MAX_BYTES = 200_000_000
#: CoNLL-2000 phrase types. A column of these looks like labels, and holds no entities.
_CHUNK_TYPES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
#: How a spreadsheet saves a cell that holds a quotation mark, or on request every cell.
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')


class Text(NamedTuple):
    lines: list[str]
    encoding: str


class SentenceLines(NamedTuple):
    """One sentence. Its rows stand on consecutive lines."""

    line: int
    document: int
    rows: list[list[str]]


@dataclass(frozen=True)
class ConllFile:
    """Columns count from 1, as they do in a study file."""

    path: Path
    blocks: list[SentenceLines]
    has_markers: bool

    @property
    def width(self) -> int:
        return len(self.blocks[0].rows[0])

    @cached_property
    def words(self) -> list[tuple[str, ...]]:
        return self.column(self._word_column)

    @cached_property
    def label_columns(self) -> list[int]:
        """The columns of entity tags. A stray value does not hide one: `labels` refuses it."""
        found = []
        for number in range(self._word_column + 1, self.width + 1):
            counts = Counter(row[number - 1] for block in self.blocks for row in block.rows)
            tags = [value for value in counts if is_tag(value)]
            types = types_in([tags])
            only_chunks = "NP" in types and types <= _CHUNK_TYPES
            if 2 * sum(counts[tag] for tag in tags) >= counts.total() and not only_chunks:
                found.append(number)
        return found

    @property
    def default_column(self) -> int:
        """The first with tags. Without any it is the last, which `labels` then refuses."""
        return next(iter(self.label_columns), self.width)

    def labels(self, column: int | None = None) -> list[Tags]:
        """A column's tags as IOB2; the first label column's by default."""
        column = self.default_column if column is None else column
        if not self._word_column < column <= self.width:
            raise InputError(
                f"{self.path}, line {self.blocks[0].line}: there are no tags in column {column}. "
                f"The file has {self.width} columns, with the words in column {self._word_column}."
            )
        sentences = self.column(column)
        wrong = {value for value in set().union(*sentences) if not is_tag(value)}
        for block, values in zip(self.blocks, sentences, strict=True):
            for offset, value in enumerate(values if wrong else ()):
                if value in wrong:
                    raise InputError(
                        f"{self.path}, line {block.line + offset}: {value[:40]!r} in column "
                        f"{column} is not a tag. Write O, or B-, I-, E- or S- before a type, as "
                        "in B-PER. A CoNLL file has no header."
                    )
        return [rewrite(values) for values in sentences]

    def repaired_lines(self, column: int) -> list[int]:
        """The lines whose tag is ill-formed where it stands, such as I-LOC after O."""
        found = ill_formed(self.column(column))
        return [self.blocks[sentence].line + position for sentence, position in found]

    def require_same_words(self, other: "ConllFile") -> None:
        """Refuse a second label file unless it labels this file's sentences."""
        pairs = zip(self.blocks, self.words, other.blocks, other.words, strict=False)
        for block, words, other_block, other_words in pairs:
            if words != other_words:
                same = (a == b for a, b in zip((*words, None), (*other_words, ""), strict=False))
                offset = list(same).index(False)
                raise InputError(
                    f"{other.path}, line {other_block.line + offset}: the word or sentence break "
                    f"differs from {self.path}, line {block.line + offset}. Label files must have "
                    "the same words in the same sentences."
                )
        shorter, longer = sorted((self, other), key=lambda file: len(file.blocks))
        if len(shorter.blocks) < len(longer.blocks):
            raise InputError(
                f"{longer.path}, line {longer.blocks[len(shorter.blocks)].line}: this sentence is "
                f"not in {shorter.path}, which ends after {len(shorter.blocks):,} sentences."
            )

    @cached_property
    def _word_column(self) -> int:
        """The second, if the first numbers the words of every sentence."""
        numbered = self.width > 2 and all(
            row[0] == str(position)
            for block in self.blocks
            for position, row in enumerate(block.rows, start=int(block.rows[0][0] != "0"))
        )
        return 2 if numbered else 1

    def column(self, number: int) -> list[tuple[str, ...]]:
        """As written."""
        return [tuple(row[number - 1] for row in block.rows) for block in self.blocks]


def read_conll(path: Path) -> ConllFile:
    blocks: list[SentenceLines] = []
    document, has_markers = 0, False
    for line, rows in runs_of_rows(read_lines(path)):
        if rows[0][0] == MARKER:
            has_markers = True
            document = blocks[-1].document + 1 if blocks else 0
        else:
            blocks.append(SentenceLines(line, document, rows))
    if not blocks:
        raise InputError(f"{path} holds no sentences.")
    _require_one_width(path, blocks)
    _require_words_first(path, blocks)
    return ConllFile(path, blocks, has_markers)


def read_lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if (text := decoded(content)) is None:
        raise InputError(f"{path} is not a text file.")
    if not text.encoding.startswith(("ascii", "utf")):
        warnings.warn(
            f"{path} is not UTF-8 and was read as {text.encoding}, which is a guess. "
            "Save it as UTF-8 to be sure of its letters.",
            stacklevel=1,
        )
    return text.lines


def decoded(content: bytes) -> Text | None:
    """Valid UTF-8 wins, and then Latin-1, in which the CoNLL tasks were released."""
    guess = min(
        from_bytes(content, threshold=1, preemptive_behaviour=False),
        key=lambda match: [name not in match.could_be_from_charset for name in ("utf_8", "cp1252")],
        default=None,
    )
    if guess is None or "\x01" in str(guess):
        return None
    # Not `splitlines`: it also breaks at characters that occur inside words of web text.
    lines = io.StringIO(str(guess).removeprefix("\ufeff"), newline=None).read().split("\n")
    return Text(lines, guess.encoding)


def fields(line: str) -> list[str]:
    """Tabs part the columns if there are any, so that a word may then hold a space."""
    line = line.strip(_PADDING)
    if "\t" not in line:
        return [field for field in line.split(" ") if field] if line.strip() else []
    cells = line.split("\t")
    if " " in line or "" in cells:
        cells = [cell.strip(" ") for cell in cells if cell.strip(" ")]
    if line.endswith('"') and all(map(_QUOTED.fullmatch, cells)):
        return list(map(_unquoted, cells))
    if '""' in line:
        return [_unquoted(c) if '""' in c[1:-1] and _QUOTED.fullmatch(c) else c for c in cells]
    return cells


def field_places(line: str) -> list[slice]:
    """Where each of `fields` stands in the line, with any quotes and spaces round it."""
    start, end = len(line) - len(line.lstrip(_PADDING)), len(line.rstrip(_PADDING))
    cell = re.compile(r"[^\t]+" if "\t" in line[start:end] else r"[^ ]+")
    return [
        slice(*found.span()) for found in cell.finditer(line, start, end) if found[0].strip(" ")
    ]


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"')


def runs_of_rows(lines: Sequence[str]) -> Iterator[tuple[int, list[list[str]]]]:
    """Each sentence and each marker with its first line's number. Comments are passed over."""
    first = 0
    rows: list[list[str]] = []
    for number, line in enumerate([*lines, ""], start=1):
        row = fields(line)
        if row and row[0] == _LOWER_CASE_MARKER:
            row[0] = MARKER
        if rows and (not row or MARKER in (row[0], rows[0][0])):
            yield first, rows
            rows = []
        if row and (rows or not _is_comment(line, row)):
            first = first if rows else number
            rows.append(row)


def _is_comment(line: str, row: list[str]) -> bool:
    """`# id = 7` above a sentence is one. `# O` and `#topic B-MISC` are words with their tags."""
    return line.startswith(("# ", "#\t")) and ("=" in row or not any(map(is_tag, row)))


def _require_one_width(path: Path, blocks: list[SentenceLines]) -> None:
    widths = Counter(len(row) for block in blocks for row in block.rows)
    usual = widths.most_common(1)[0][0]
    if usual == 1:
        raise InputError(
            f"{path}, line {blocks[0].line}: expected a word and its tag, parted by a tab or a "
            "space, and found one column."
        )
    for block in blocks if len(widths) > 1 else ():
        for offset, row in enumerate(block.rows):
            if len(row) != usual:
                raise InputError(
                    f"{path}, line {block.line + offset}: this line has {len(row)} "
                    f"column{'s' * (len(row) != 1)} and the others have {usual}. Every word needs "
                    "a value in every column, and only a tab-separated word may hold a space."
                )


def _require_words_first(path: Path, blocks: list[SentenceLines]) -> None:
    values = {row[0] for block in blocks for row in block.rows}
    if len(values) > 1 and all(map(is_tag, values)):
        raise InputError(
            f"{path}, line {blocks[0].line}: the first column holds tags. It must hold the words."
        )

"""Read a source as passages: the sentences of prose, the rows of a table, the records of JSON."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from sopguard_validators.claims.lexicon import language_of
from sopguard_validators.claims.records import Outcome, records
from sopguard_validators.claims.shapes import Source, SourceKind
from sopguard_validators.claims.statements import Statement, clauses, pieces, union
from sopguard_validators.claims.tokens import tokenize
from sopguard_validators.languages.tables import Language
from sopguard_validators.text.passages import lines, sentences

_HEADING = re.compile(r"#+ .*|\*\*[^*]+\*\*:?|【.*】|.*[:：]")
_LABEL = re.compile(r"\*\*[^*]{1,60}\*\*|.*[?？]\W{0,4}")
_ITEM = re.compile(r"[-*•·]\s+|\d{1,2}[.)、]\s*(?=\D)")
_TABLE_RULE = re.compile(r"[-:|\s]+")
_ERROR_FIELD = re.compile(r"""\b(?:ok|success)["']? ?[:=] ?false|["']error["']: ?(?:\{|["']\w)""", re.I)
_ERROR_TEXT = re.compile(
    r"\W*(?:\w+\W+){0,2}?(?:\w*error|erro|exception|traceback|timeout|timed out|错误|调用失败)", re.I
)


@dataclass(frozen=True, eq=False)
class Passage:
    """A sentence or a record of one source."""

    kind: SourceKind
    statement: Statement
    outcome: Outcome = "read"
    is_record: bool = False
    lead: str = ""
    """The heading or the sentence before, where the passage cannot be understood without it."""
    previous: Statement | None = None
    """The sentence before it in the same paragraph."""

    @property
    def is_case(self) -> bool:
        """Whether it can speak of this customer."""
        return self.kind in ("tool", "context")

    @cached_property
    def terms(self) -> frozenset[str]:
        return self.statement.terms.union(*(clause.context for clause in self.statement.clauses[:1]))

    @cached_property
    def affirmed(self) -> frozenset[str]:
        """What it says is so. A key only names a topic, and `"cancelled": false` is no cancellation."""
        clauses = [
            clause for clause in self.statement.clauses if "negation" not in clause.cues and "lack" not in clause.cues
        ]
        return frozenset(
            token.term or (token.value.key if token.value else "")
            for clause in clauses
            for token in clause.tokens
            if "key" not in token.cues or self.outcome == "done"
        )

    @property
    def source(self) -> Source:
        return Source(kind=self.kind, text=f"{self.lead} {self.statement.text}".lstrip())


def read_passages(kind: SourceKind, text: str) -> Iterator[Passage]:
    if (found := records(text)) is not None:
        # Only a call can fail. In knowledge, an `error` field is a row of a table of error codes.
        yield from (Passage(kind, row, came if kind == "tool" else "read", is_record=True) for row, came in found)
        return
    outcome: Outcome = "failed" if kind == "tool" and _tells_of_failure(text) else "read"
    usual = language_of(text[:2000])
    heading: Statement | None = None
    for line in _with_tables_as_prose([span.of(text) for span in lines(text)]):
        item = _ITEM.match(line)
        if heading and not item and heading.text.endswith((":", "：")):
            heading = None
        line = line[item.end() :] if item else line
        if not item and len(line) < 120 and _HEADING.fullmatch(line):
            title = _statement(line, usual)
            heading = None if line.startswith("# ") else title  # a document's title limits nothing
            yield Passage(kind, title, outcome)
        else:
            yield from _paragraph(kind, line, outcome, heading, usual)


def _paragraph(
    kind: SourceKind, line: str, outcome: Outcome, heading: Statement | None, usual: Language
) -> Iterator[Passage]:
    """A bold lead-in or a question states nothing itself. It heads the rest of its line."""
    previous: Statement | None = None
    for sentence in (span.of(line) for span in sentences(line)):
        language = language_of(sentence, usual)
        tokens = tokenize(sentence, language)
        refers_back = tokens and tokens[0].cues & {"it", "this", "but"}
        leads = [lead for lead in (heading, previous if refers_back else None) if lead]
        context = union(lead.words for lead in leads)
        statement = Statement(sentence, language.code, clauses(pieces(tokens), language.code, context))
        if _LABEL.fullmatch(sentence) and not line.endswith(sentence):
            heading, previous = statement, None
        else:
            yield Passage(kind, statement, outcome, lead=" ".join(lead.text for lead in leads), previous=previous)
            previous = statement


def _statement(text: str, usual: Language) -> Statement:
    language = language_of(text, usual)
    return Statement(text, language.code, clauses(pieces(tokenize(text, language)), language.code))


def _with_tables_as_prose(text: list[str]) -> Iterator[str]:
    """A row reads "Plan Max: Limit £900; Excess £60", so that each cell stands beside its column's name."""
    columns: list[str] = []
    for line, following in pairwise([*text, ""]):
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if len(cells) > 1 and "|" in following and _TABLE_RULE.fullmatch(following):
            columns = cells
        elif len(cells) != len(columns):
            columns = []
            yield line
        elif not _TABLE_RULE.fullmatch(line):
            first, *rest = (f"{column} {cell}".strip() for column, cell in zip(columns, cells, strict=True) if cell)
            yield f"{first}: {'; '.join(rest)}" if rest else first


def _tells_of_failure(text: str) -> bool:
    """For a result in prose, or in JSON that was cut short."""
    return bool(_ERROR_TEXT.match(text[:80]) or _ERROR_FIELD.search(text))

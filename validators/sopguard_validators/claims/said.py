"""What the user wrote. It is never evidence, but it tells a restatement from an invention."""

import re
from collections.abc import Iterable

from sopguard_validators.claims.concepts import PAYMENTS
from sopguard_validators.claims.lexicon import language_of
from sopguard_validators.claims.statements import Clause, body, clauses, cues_of, pieces, union
from sopguard_validators.claims.tokens import tokenize
from sopguard_validators.claims.values import Value, same
from sopguard_validators.text.passages import sentences

_QUESTION_MARK = re.compile(r"[?？]\W{0,8}$")


def is_question(sentence: str) -> bool:
    return bool(_QUESTION_MARK.search(sentence))


def _asks(clause: Clause) -> bool:
    """People leave out the question mark: "do I have backups", "how far back do they go"."""
    words = body(clause.tokens)
    first, second = cues_of(words[:1]), cues_of(words[1:2])
    return not clause.is_condition and ("question" in first or ("inverts" in first and bool(second & {"we", "you"})))


def _asks_why(clause: Clause) -> bool:
    """ "What is the $40?" asks for a reason as much as "why" does."""
    tokens = clause.tokens
    names_a_sum = any(token.value and token.value.kind == "money" for token in tokens[:4])
    return "why" in clause.cues or (names_a_sum and "question" in tokens[0].cues and "is" in cues_of(tokens[1:2]))


class Said:
    def __init__(self, turns: Iterable[str] = ()) -> None:
        self.clauses: list[Clause] = []
        self.languages: set[str] = set()
        stated: list[Clause] = []
        for turn in filter(None, turns):
            language = language_of(turn)
            self.languages.add(language.code)
            for sentence in (span.of(turn) for span in sentences(turn)):
                found = clauses(pieces(tokenize(sentence, language)), language.code)
                self.clauses += found
                told = found[:-1] if is_question(sentence) else found
                stated += (clause for clause in told if not _asks(clause))
        self.terms = union(clause.terms for clause in self.clauses)
        self.asserted = union(clause.terms for clause in stated)
        """The terms of what they stated, as opposed to asked."""
        self.names = {token.term for clause in self.clauses for token in clause.tokens if "name" in token.cues}
        self.values = list(dict.fromkeys(value for clause in self.clauses for value in clause.values))
        self.asks_why = any(map(_asks_why, self.clauses))
        self.queries_charge = self._queries_charge()

    def _queries_charge(self) -> bool:
        """Whether they speak of money that was taken, as opposed to asking a price."""
        cues = union(clause.cues for clause in self.clauses)
        of_money = bool(self.terms & PAYMENTS) or any(value.kind == "money" for value in self.values)
        return of_money and bool(cues & {"why", "past", "participle", "finite_past"} or self.asserted & PAYMENTS)

    def gave(self, value: Value) -> bool:
        return any(same(value, theirs) for theirs in self.values)

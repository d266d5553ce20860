"""One claim, with everything that a check may consult."""

from dataclasses import dataclass
from functools import cached_property

from sopguard_validators.claims.evidence import Evidence, Place
from sopguard_validators.claims.passages import Passage
from sopguard_validators.claims.said import Said
from sopguard_validators.claims.statements import Clause, Statement, union
from sopguard_validators.claims.tokens import Token
from sopguard_validators.contract.findings import quote

_NEAREST = 8
_MOST_CLAUSES = 40
_MOST_FACTS = 24


@dataclass(frozen=True)
class Inquiry:
    claim: Statement
    sentence: Statement
    """The sentence that the claim is part of."""
    previous: Statement | None
    """The claim before it."""
    answer: Statement
    """All the claims of the answer."""
    reply: Statement
    """The whole answer, with the parts that need no support."""
    evidence: Evidence
    said: Said

    @cached_property
    def case_terms(self) -> frozenset[str]:
        return union(passage.terms for passage in self.facts)

    @cached_property
    def fields(self) -> list[Clause]:
        return [field for passage in self.facts for field in passage.statement.clauses]

    @cached_property
    def policies(self) -> list[Passage]:
        return [passage for passage in self.nearest if not passage.is_case]

    @cached_property
    def facts(self) -> list[Passage]:
        """What is known of this case: the passages nearest to the claim first, and no more than can be compared."""
        near = [passage for passage in self.nearest if passage.is_case]
        return list(dict.fromkeys([*near, *self.evidence.case[:_MOST_FACTS]]))

    @cached_property
    def nearest(self) -> list[Passage]:
        """The passages that bear on the claim, the closest first. The question and the sentence break ties."""
        context = self.sentence.terms | self.claim.clauses[0].context
        wanted = (
            dict.fromkeys(self.said.terms, 0.2) | dict.fromkeys(context, 0.35) | dict.fromkeys(self.claim.terms, 1.0)
        )
        return self.evidence.search(wanted, _NEAREST)

    @cached_property
    def places(self) -> list[Place]:
        """The clauses of the nearest passages. Of a very long passage, those that share most with the claim."""
        places: list[Place] = []
        for passage in self.nearest:
            clauses = passage.statement.clauses
            if len(clauses) > _MOST_CLAUSES:
                clauses = sorted(clauses, key=lambda clause: -len(clause.terms & self.claim.terms))[:_MOST_CLAUSES]
            places += (Place(passage, clause) for clause in clauses)
        return places

    def affinity(self, ours: Clause, theirs: Clause, without: frozenset[str] = frozenset()) -> float:
        """How much two clauses are about the same thing. What either only implies counts for less."""
        score = 0.0
        for term in sorted((ours.about & theirs.about) - without):
            part = 0.4 if term not in ours.terms else 1 if term in theirs.terms else 0.7
            score += part * self.evidence.weight(term)
        return score

    def counterparts(self, clause: Clause) -> list[Place]:
        """The source clauses that come closest to a clause of the claim: the best, and any that are nearly as good."""
        return self._counterparts[clause]

    @cached_property
    def _counterparts(self) -> dict[Clause, list[Place]]:
        found = {}
        for clause in self.claim.clauses:
            scores = {
                place: self.affinity(clause, place.clause) for place in self.places if not place.clause.is_condition
            }
            best = max(scores.values(), default=0)
            close = (place for place, score in scores.items() if score and score >= 0.9 * best)
            found[clause] = sorted(close, key=lambda place: -scores[place])
        return found

    def follows(self, clause: Clause, terms: frozenset[str], share: float) -> bool:
        """Whether a clause is made of these terms, to a given share, once words that no source uses are set aside."""
        evidence = self.evidence
        known = evidence.share(evidence.known(clause.terms) | (clause.terms & terms), terms)
        return known >= share and evidence.share(clause.terms, terms) >= 0.4

    def speaks_as(self, passage: Passage) -> bool:
        return passage.statement.language == self.claim.language

    def cite(self, token: Token) -> str:
        """A token of the claim, as the answer wrote it."""
        return quote(self.sentence.text[token.start : token.end])

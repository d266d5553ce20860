"""What the reader sees of a sentence: its cues, which are the words and phrases that have a kind."""

from collections.abc import Iterator
from dataclasses import dataclass

from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.kinds import Kinds


@dataclass(slots=True, eq=False)
class Cue:
    """`start` and `end` count words. Its kinds change while the words around it settle what it means."""

    start: int
    end: int
    kinds: Kinds
    value: float = 0
    """A number, a count, a duration's seconds, or which quotation it is. A wait with no unit keeps its bare number."""
    unit: int = 0
    """The seconds in a duration's unit."""


@dataclass(slots=True, eq=False)
class Run:
    """The cues among the words from `start` up to `end`: a sentence, or a stretch of one. `within` counts words."""

    cues: list[Cue]
    start: int
    end: int

    @property
    def kinds(self) -> Kinds:
        found = 0
        for cue in self.cues:
            found |= cue.kinds
        return found

    def first(self, wanted: Kinds) -> Cue | None:
        for cue in self.cues:
            if cue.kinds & wanted:
                return cue
        return None

    def ahead(self, index: int, within: int) -> list[Cue]:
        limit = self.cues[index].end + within
        return [cue for cue in self.cues[index + 1 : index + 3 + within] if cue.start <= limit]

    def behind(self, index: int, within: int) -> list[Cue]:
        """Nearest first."""
        limit = self.cues[index].start - within
        return [cue for cue in reversed(self.cues[max(0, index - 2 - within) : index]) if cue.end >= limit]

    def next(self, index: int, wanted: Kinds, within: int) -> Cue | None:
        limit = self.cues[index].end + within
        for cue in self.cues[index + 1 : index + 3 + within]:
            if cue.kinds & wanted and cue.start <= limit:
                return cue
        return None

    def previous(self, index: int, wanted: Kinds, within: int) -> Cue | None:
        limit = self.cues[index].start - within
        for cue in reversed(self.cues[max(0, index - 2 - within) : index]):
            if cue.kinds & wanted and cue.end >= limit:
                return cue
        return None

    def near(self, index: int, wanted: Kinds, within: int) -> Cue | None:
        return self.next(index, wanted, within) or self.previous(index, wanted, within)

    def each(self, wanted: Kinds) -> Iterator[tuple[int, Cue]]:
        """Cues that have one of these kinds when their turn comes, with their positions."""
        return ((index, cue) for index, cue in enumerate(self.cues) if cue.kinds & wanted)

    def clauses(self) -> "list[Run]":
        """The stretches between commas and conjunctions that hold any cue."""
        found = [Run([], self.start, self.end)]
        for cue in self.cues:
            if cue.kinds & k.BREAKS:
                found[-1].end = cue.start
                found.append(Run([], cue.end, self.end))
            else:
                found[-1].cues.append(cue)
        return [clause for clause in found if clause.cues]

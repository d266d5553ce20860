"""Everything that the reader makes of an SOP, for the rules engine and the timer check to share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sopguard_validators.languages.detect import Mixture
from sopguard_validators.languages.unread import is_unread, may_hold_unread, reads_as_no_language
from sopguard_validators.timers.opinion import settling
from sopguard_validators.timers.opinion.judging import Opinion
from sopguard_validators.timers.opinion.thresholds import FIRM
from sopguard_validators.timers.opinion.tracing import Event
from sopguard_validators.timers.rules.loose_ends import find_loose_ends
from sopguard_validators.timers.rules.reconciling import expected_firings
from sopguard_validators.timers.rules.sequence import Passage, find_passages
from sopguard_validators.timers.rules.steps import Step
from sopguard_validators.timers.rules.suspects import find_suspects
from sopguard_validators.timers.rules.timeline import Expected
from sopguard_validators.timers.rules.wording import Wording, sort_wording
from sopguard_validators.timers.syntax.sentences import Sentence, split

_MOSTLY_UNREAD = 1 / 3
"""Above this share of foreign sentences, the rest are taken to be in that language too."""


@dataclass(frozen=True, slots=True)
class Analysis:
    sentences: Sequence[Sentence]
    unread: Sequence[Sentence]
    """Those in a language with no table."""
    passages: Sequence[Passage]
    steps: Sequence[Step]
    expected: Sequence[Expected]
    wording: Wording
    loose_ends: Sequence[Sentence]
    """Sentences that seem to be about timers, though no step accounts for them."""
    opinion: Opinion
    is_firm: bool
    """Whether the second opinion firmly backs `expected`."""

    def presuming(self, removed: Collection[Sentence]) -> "Analysis":
        """A second reading, which starts from a candidate's claim that these sentences are timeout rules."""
        return _read(self.sentences, self.unread, self.opinion, removed)


def analyse(source: str) -> Analysis:
    mixture = Mixture(source)
    sentences = split(source, mixture)
    unread = []
    if may_hold_unread(mixture):
        unread = [each for each in sentences if is_unread(each.statement.folded, each.statement.words)]
    if len(unread) > len(sentences) * _MOSTLY_UNREAD or reads_as_no_language(mixture):
        unread = sentences
    return _read(sentences, unread, Opinion(sentences), ())


def _read(
    sentences: Sequence[Sentence], unread: Sequence[Sentence], opinion: Opinion, presumed: Collection[Sentence]
) -> Analysis:
    suspects = find_suspects(sentences) | {sentence.index for sentence in presumed}
    suspects -= {sentence.index for sentence in unread}
    passages = find_passages(sentences, suspects, presumed, opinion)
    steps = [step for passage in passages for step in passage.steps]
    expected = expected_firings(steps, [sentences[index] for index in sorted(suspects)])
    backing = opinion.backing([Event(each.mode, round(each.delay), each.actions[0]) for each in expected])
    if backing:
        settling.clear_doubts(steps, backing)
    wording = sort_wording(sentences, steps)
    loose = find_loose_ends(sentences, suspects, steps)
    if backing:
        loose = [*settling.shared_loose_ends(loose, backing), *settling.disputed(backing)]
    elif not opinion.is_silent:
        loose += settling.untraced(steps)
    loose_ends = sorted({*loose, *settling.overlooked(sentences, passages, wording)}, key=lambda each: each.index)
    is_firm = backing is not None and backing.chance >= FIRM and not any(step.ambiguity for step in steps)
    return Analysis(sentences, unread, passages, steps, expected, wording, loose_ends, opinion, is_firm)

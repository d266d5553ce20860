"""The words of one sentence and what they mean, apart from where it stands. Each part is worked out on first use."""

from functools import cached_property

from sopguard_validators.languages.detect import Mixture
from sopguard_validators.languages.phrases import WORD
from sopguard_validators.languages.tables import Language
from sopguard_validators.text.durations import Duration, can_be_unit, durations_among, unit_at
from sopguard_validators.text.fold import Folded, fold
from sopguard_validators.timers.opinion.words import MOST_WORDS, chance_of_timeouts
from sopguard_validators.timers.syntax import actions, amounts, baselines, silence
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.cues import Run
from sopguard_validators.timers.syntax.kinds import Kinds
from sopguard_validators.timers.syntax.lexer import possible_kinds, tag

_OF_SILENCE = k.SILENCE | k.REPLY | k.NEGATORS | k.REGARDLESS
_OF_BASELINES = (
    k.LAST | k.BEGIN | k.RESTART | k.AFTER | k.AFTERWARD | k.BEFORE | k.MORE | k.AGAIN | k.LATER | k.REMIND | k.IGNORED
)


class Statement:
    def __init__(self, masked: str, mixture: Mixture) -> None:
        """`masked` is the sentence with each quotation blanked out."""
        self._masked = masked
        self._mixture = mixture
        self.folded = fold(masked)
        self.words: list[str] = WORD.findall(self.folded)
        self.possible = possible_kinds(self.words, mixture.languages)
        """A cheap upper bound of the table kinds in it, by which most sentences need no tagging."""

    @cached_property
    def spoken(self) -> tuple[Language, ...]:
        return self._mixture.languages_of(self.words)

    @cached_property
    def timeliness(self) -> float:
        """The chance, by the fitted weights, that it is about timeouts. A long one counts as its likeliest part."""
        if len(self.words) <= MOST_WORDS:
            return chance_of_timeouts(self.words, self.possible)
        windows = (self.words[at : at + MOST_WORDS] for at in range(0, len(self.words), MOST_WORDS * 3 // 4))
        return max(chance_of_timeouts(words, possible_kinds(words, self._mixture.languages)) for words in windows)

    @cached_property
    def durations(self) -> list[Duration]:
        return list(durations_among(self.words)) if self.possible & k.DURATION else []

    @cached_property
    def _settled(self) -> tuple[Run, Kinds]:
        """The steps run in an order that matters: "no reply" must be silence before "no" can negate an action."""
        run = tag(self.words, self.spoken, self.durations)
        mentions = run.kinds
        amounts.settle(run, self.words, mentions)
        if mentions & (_OF_SILENCE | _OF_BASELINES):
            for clause in run.clauses():
                silence.settle(clause, mentions)
                baselines.settle(clause, mentions)
        if mentions & (k.VERBS | k.VAGUE):
            actions.settle(run)
        return run, mentions

    @cached_property
    def run(self) -> Run:
        return self._settled[0]

    @cached_property
    def kinds(self) -> Kinds:
        """What it says, once negations and the content of messages are accounted for."""
        return self.run.kinds

    @property
    def mentions(self) -> Kinds:
        """What it speaks of at all."""
        return self._settled[1] | self.kinds

    @cached_property
    def bare_units(self) -> list[tuple[int, int]]:
        """The position and the seconds of each unit that no amount goes with. "Second" is too often an ordinal."""
        known = {at for cue in self.run.cues for at in range(cue.start, cue.end)}
        places = (at for at, word in enumerate(self.words) if at not in known and can_be_unit(word))
        return [(at, unit) for at in places if (unit := unit_at(self.words, at)) > 1]

    @cached_property
    def offsets(self) -> list[int]:
        """Where each word begins in the sentence."""
        folded = Folded(self._masked)
        return [folded.origin(word.start()) for word in WORD.finditer(folded.text)]

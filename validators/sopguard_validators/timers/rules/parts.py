"""Cut a sentence into parts of one wait each, keeping every action with the wait that it belongs to."""

from dataclasses import dataclass
from itertools import pairwise

from sopguard_validators.contract.config import Action
from sopguard_validators.text.passages import Span
from sopguard_validators.timers.syntax import kinds as k
from sopguard_validators.timers.syntax.cues import Cue, Run
from sopguard_validators.timers.syntax.kinds import Kinds
from sopguard_validators.timers.syntax.sentences import Sentence

_DEEDS = k.ACTIONS | k.QUOTE | k.REFUSED | k.THING_ACTION
_LEADS_A_WAIT = k.AFTER | k.AT | k.IF | k.WAIT | k.CHAINS | k.SILENCE | k.USER | k.EVERY


@dataclass(slots=True, eq=False)
class Part:
    sentence: Sentence
    run: Run
    kinds: Kinds
    wait: Cue | None

    @property
    def span(self) -> Span:
        return self.sentence.locate(self.run.start, self.run.end)

    @property
    def unknown_words(self) -> int:
        """How many of its words are in no table. The more there are, the less a reading can be trusted."""
        statement = self.sentence.statement
        known = {index for cue in self.run.cues for index in range(cue.start, cue.end)}
        words = (statement.words[at] for at in range(self.run.start, self.run.end) if at not in known)
        unknown = [word for word in words if word.isalpha() and word not in statement.spoken[0].common]
        return round(sum(1 if len(word) > 2 else 0 if word.isascii() else 0.5 for word in unknown))

    @property
    def count(self) -> int | None:
        return (
            max((int(cue.value) for _, cue in self.run.each(k.COUNT)), default=None) if self.kinds & k.COUNT else None
        )

    @property
    def messages(self) -> list[Span]:
        """Its quotations, but for a tag to set, a message not to send, and what the user might say."""
        if not self.kinds & k.QUOTE:
            return []
        quotations = self.run.each(k.QUOTE)
        return [self.sentence.quotes[int(cue.value)] for index, cue in quotations if self._is_sent(index)]

    def _is_sent(self, index: int) -> bool:
        is_the_users = self.run.previous(index, k.IF, 4) and self.run.previous(index, k.USER, 1)
        return not is_the_users and not self.run.previous(index, k.LABEL | k.REFUSED, 2)

    @property
    def actions(self) -> tuple[Action, ...]:
        """Each action that its words could bear, the likeliest first."""
        said = self.kinds
        if said & k.HANDOFF:
            return ("handoff", "close") if said & k.CLOSE else ("handoff",)
        if said & (k.CLOSE | k.BYE):
            return ("close",) if said & k.CLOSE else ("close", "message")
        if said & k.MESSAGES or self.messages:
            return ("message",)
        if said & (k.OTHER_SILENCE | k.THING_ACTION) or (said & (k.REFUSED | k.WITHIN) and not said & k.ROUTE):
            return ()
        if said & k.RECEIVE and said & k.START and not said & (k.STAFF | k.CAP):  # "everyone gets the link"
            return ("message",)
        if said & k.STAFF and self._ends_on_staff():
            return ("handoff",)
        return ("handoff", "message") if said & (k.ROUTE | k.THING) == k.ROUTE and said & (k.CHAT | k.COMMA) else ()

    def _ends_on_staff(self) -> bool:
        """As in "10 min idle → human agent", where naming the person is all that the action says."""
        staff = max(cue.start for _, cue in self.run.each(k.STAFF))
        if self.wait is None or (self.kinds & (k.THINGS | k.IF | k.SILENCE) and self.wait.start > staff):
            return False
        return self.run.end - staff <= 6 or bool(self.kinds & k.CHAT)


def parts_of(sentence: Sentence) -> list[Part]:
    whole = sentence.statement.run
    cues = whole.cues
    waits = [index for index, _ in whole.each(k.WAITS)]
    cuts = [0]
    for (left, right), limit in zip(pairwise(waits), [*waits[2:], len(cues)], strict=False):
        cuts.append(_best_cut(cues, cuts[-1], left, right, limit))
    if waits and sentence.kinds & k.ENDINGS and (cut := _unstated_step(cues, cuts[-1], waits[-1])):
        cuts.append(cut)
    starts = [0, *(cues[cut].start for cut in cuts[1:]), whole.end]
    runs = [
        Run(cues[a:b], *words) for (a, b), words in zip(pairwise([*cuts, len(cues)]), pairwise(starts), strict=True)
    ]
    return [Part(sentence, run, run.kinds, run.first(k.WAITS)) for run in runs]


def split_leading_action(part: Part) -> tuple[Part, Part] | None:
    """In "send the link, then wait 5 more minutes", the action belongs to the wait of an earlier sentence."""
    run, has_acted = part.run, False
    chained_ending = k.ENDINGS if part.kinds & k.FROM_REMINDER else 0  # "…and close 4 minutes after asking"
    for index, cue in enumerate(run.cues):
        if cue is part.wait:
            break
        if has_acted and cue.kinds & k.BREAKS and run.next(index, k.IF | k.WAIT | k.CHAINS | chained_ending, 1):
            head, rest = Run(run.cues[:index], run.start, cue.start), Run(run.cues[index:], cue.start, run.end)
            return Part(part.sentence, head, head.kinds, None), Part(part.sentence, rest, rest.kinds, part.wait)
        has_acted = has_acted or bool(cue.kinds & (k.MESSAGES | k.QUOTE))
    return None


def _best_cut(cues: list[Cue], first: int, left: int, right: int, limit: int) -> int:
    """The cue between two waits at which the second part begins. Above all, both sides should keep an action."""
    deeds = [index for index in range(first, limit) if cues[index].kinds & _DEEDS]

    repeats = any(cue.kinds & k.EVERY for cue in cues[first:right])
    last_count = max((index for index in range(left, right) if repeats and cues[index].kinds & k.COUNT), default=0)

    def merit(cut: int) -> float:
        here, after = cues[cut].kinds, cues[cut + 1].kinds
        strength = 3 if here & k.STOP else 2.5 if here & k.THEN else 1.5 if here & k.COMMA else 1
        strands_a_count = cut < last_count or (cut + 2 < right and (after | cues[cut + 2].kinds) & k.QUOTE)
        return (
            strength
            + 4 * bool(deeds and deeds[0] < cut)
            + 3 * bool(deeds and deeds[-1] > cut)
            + bool(after & (_LEADS_A_WAIT | k.WAITS | k.AND | k.THEN))
            - 2.5 * bool(strands_a_count)
        )

    if breaks := [index for index in range(left + 1, right) if cues[index].kinds & k.BREAKS]:
        best = max(breaks, key=merit)
        if not deeds or deeds[0] < best or deeds[0] > right or not any(cues[at].kinds & k.QUOTE for at in deeds):
            return best
    cut = right
    while cut - 1 > left and cues[cut - 1].kinds & _LEADS_A_WAIT:
        cut -= 1
    return cut


def _unstated_step(cues: list[Cue], first: int, wait: int) -> int | None:
    """In "remind after 5 minutes; if still silent, close" there is a second step, whose wait nobody gave."""
    said = Run(cues[first : wait + 1], 0, 0).kinds
    announces_a_wait = False
    for index in range(wait + 1, len(cues)):
        announces_a_wait |= bool(cues[index].kinds & k.ANNOUNCED and cues[index].unit)
        if cues[index].kinds & k.BREAKS and said & (k.SAY | k.REMIND | k.QUOTE):
            silence, ending = (Run(cues[index:], 0, 0).first(wanted) for wanted in (k.SILENCE, k.ENDINGS))
            is_sequel = ending and (announces_a_wait or (silence and silence.start < ending.start))
            return index if is_sequel and not said & (k.WAIT | k.EVERY | k.CLOSE | k.FROM_PREVIOUS) else None
        said |= cues[index].kinds
    return None

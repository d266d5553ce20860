"""Look over what the steps left: signs of a rule that was not read, and sentences that deny one that was."""

from collections.abc import Iterator, Sequence

from sopguard_validators.findings import quote
from sopguard_validators.timers.cues import ENDINGS, WAITS, kinds, kinds_of
from sopguard_validators.timers.sentences import Sentence
from sopguard_validators.timers.steps import IDLE, Step
from sopguard_validators.timers.timeline import Expected

_TRIGGERS = IDLE | kinds("start")
_AMOUNTS = kinds("duration", "number")
_NOT_OURS = kinds("thing", "thing_action", "thing_silence", "other_silence", "refused", "past", "within")
_CHAINS = kinds("from_previous", "from_reminder", "still", "then", "more", "silence", "maybe_silence")
_BLANKS = frozenset("{<[?")


def find_loose_ends(sentences: Sequence[Sentence], steps: Sequence[Step]) -> Iterator[Sentence]:
    claimed: dict[Sentence, set[int]] = {}
    for step in steps:
        for part in step.parts:
            claimed.setdefault(part.sentence, set()).add(part.start)
    for before, sentence in zip([None, *sentences], sentences, strict=False):
        if sentence in claimed:
            if _has_spare_number(sentence):
                yield sentence
        elif sentence.has_figures and _looks_timed(sentence, before, before in claimed):
            yield sentence


def _has_spare_number(sentence: Sentence) -> bool:
    """A bare number after "at" or "more" may be one more step."""
    cues = sentence.cues
    return any(
        "number" in cue.kinds and before.end == cue.start and before.kinds & kinds("after", "mark", "more", "wait")
        for before, cue in zip(cues, cues[1:], strict=False)
    )


def _looks_timed(sentence: Sentence, before: Sentence | None, follows_a_step: bool) -> bool:
    said = sentence.kinds
    if said & _NOT_OURS:
        return False
    acts = bool(said & (ENDINGS | kinds("remind", "quote")))
    if not said & _AMOUNTS:
        return (
            acts
            and not _BLANKS.isdisjoint(sentence.words)
            and bool(said & kinds("after", "timer") and "quote" not in said)
        )
    if said & _TRIGGERS and (acts or "timer" in said or (said & WAITS and said & kinds("user", "chat"))):
        return True
    if before is None:
        return False
    if follows_a_step:
        return before.line == sentence.line and (acts or bool(said & _CHAINS))
    is_led = bool(before.kinds & IDLE and not before.kinds & (_NOT_OURS | WAITS))
    return is_led and (acts or before.line == sentence.line or before.text.endswith((":", "：")))


def note_denials(sentences: Sequence[Sentence], expected: Sequence[Expected]) -> None:
    """ "Never close within 20 idle minutes" contradicts a close at 5."""
    closes = [firing for firing in expected if firing.mode == "idle" and firing.actions[:1] == ("close",)]
    if not closes:
        return
    first = min(closes, key=lambda firing: firing.delay)
    for sentence in sentences:
        if not sentence.durations or "kept_open" not in sentence.kinds or sentence is first.step.parts[0].sentence:
            continue
        said = kinds_of(sentence.cues)
        longest = max(duration.seconds for duration in sentence.durations)
        is_general = said & IDLE and not said & kinds("qualifier", "unless", "thing", "past")
        if is_general and (longest > first.delay or (longest == first.delay and not said & kinds("before", "until"))):
            first.step.ambiguity = f"which rule holds? {quote(sentence.text)} keeps the conversation open."

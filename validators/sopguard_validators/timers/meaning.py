"""Settle what each cue of a sentence means from the cues around it. The steps run in an order that matters."""

from collections.abc import Sequence

from sopguard_validators.timers import actions, amounts, baselines, silence
from sopguard_validators.timers.cues import ACTIONS, WAITS, Cue, Kinds, clauses, kinds

_OF_SILENCE = kinds("silence", "reply", "not", "regardless")
_OF_BASELINES = kinds(
    "last", "begin", "restart", "after", "afterward", "before", "more", "later", "remind", "first", "ignored"
)
_OF_ACTIONS = ACTIONS | kinds("route")
_OF_AMOUNTS = WAITS | kinds("number", "clock", "twice", "thrice", "silence", "timer", "same", "every")


def settle(cues: list[Cue], words: Sequence[str], mentioned: Kinds) -> None:
    if mentioned & _OF_AMOUNTS:
        amounts.settle(cues, words)
    for clause in clauses(cues):
        if mentioned & _OF_SILENCE:
            silence.settle(clause, mentioned)
        if mentioned & _OF_BASELINES:
            baselines.settle(clause, mentioned)
    if mentioned & _OF_ACTIONS:
        actions.settle(cues)

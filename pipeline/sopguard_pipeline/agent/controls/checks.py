"""The four kinds of check. Each gives the reason for a match, or None."""

from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, TypeAlias

from sopguard_pipeline.agent.calling import Call, import_function
from sopguard_pipeline.agent.controls.control import Control
from sopguard_pipeline.agent.controls.matching import Pattern, WordList
from sopguard_pipeline.agent.controls.step import Step
from sopguard_pipeline.agent.values import as_text
from sopguard_pipeline.answers.checker import AnswerChecker
from sopguard_validators.claims.shapes import Answer
from sopguard_validators.contract.errors import RunError

InstantCheck: TypeAlias = Callable[[list[str]], str | None]
SlowCheck: TypeAlias = Callable[[Step], Coroutine[Any, Any, str | None]]


def instant_check(control: Control) -> InstantCheck | None:
    """The control's check, if it only reads text and so can neither wait nor fail."""
    if control.pattern is not None:
        return partial(_match_pattern, Pattern(control.pattern))
    if control.words is not None:
        return partial(_match_words, WordList(control.words))
    return None


def slow_check(control: Control, checker: AnswerChecker) -> SlowCheck | None:
    """The control's check, if it may take time or raise."""
    if control.grounding:
        return partial(_match_ungrounded, checker)
    if control.function is not None:
        function = import_function(control.function) if isinstance(control.function, str) else control.function
        return partial(_match_function, function)
    return None


def _match_pattern(pattern: Pattern, texts: list[str]) -> str | None:
    # What matched is left out of the reason, since it is often a secret.
    return "the text matches a restricted pattern." if any(map(pattern.found_in, texts)) else None


def _match_words(words: WordList, texts: list[str]) -> str | None:
    word = next(filter(None, map(words.first_in, texts)), None)
    return word and f"the text uses {word!r}."


async def _match_function(function: Callable[..., Any], step: Step) -> str | None:
    found = await Call(partial(function, step)).result()
    if not found:
        return None
    return found if isinstance(found, str) else "the check matched."


async def _match_ungrounded(checker: AnswerChecker, step: Step) -> str | None:
    user = step.input if isinstance(step.input, str) else None
    grounding = await checker.check(Answer(answer=as_text(step.output), sources=step.sources, user=user))
    deciding = (claim for claim in grounding.claims if claim.verdict == grounding.verdict)
    reasons = " ".join(f'"{claim.text}": {claim.reason}' for claim in deciding)
    if grounding.verdict == "unchecked":
        raise RunError(reasons)
    return reasons if grounding.verdict == "unsupported" else None

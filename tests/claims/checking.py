"""Shorthand for checking an answer by rule."""

from sopguard import Answer
from sopguard_validators.claims.rules import apply_rules


def rulings(answer, *policy, tool=None, context=None, user=None, history=()):
    sources = [{"kind": "knowledge", "text": text} for text in policy]
    sources += [{"kind": kind, "text": text} for kind, text in (("tool", tool), ("context", context)) if text]
    return apply_rules(Answer(answer=answer, sources=sources, user=user, history=history))


def codes(*args, **kwargs):
    """The reason code of each claim, without its prefix."""
    return [claim.code.removeprefix("claim.") for claim in rulings(*args, **kwargs).grounding.claims]


def verdict(*args, **kwargs):
    return rulings(*args, **kwargs).grounding.verdict

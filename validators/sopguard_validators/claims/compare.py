"""Compare the claims of two texts, as when a retry was to fix a reply's JSON and nothing else."""

from collections.abc import Iterator

from sopguard_validators.claims.lexicon import language_among
from sopguard_validators.claims.reply import read_reply
from sopguard_validators.claims.sentences import Sentence
from sopguard_validators.languages.tables import Language


def new_claims(before: str, after: str) -> tuple[str, ...]:
    """The claims of `after` that `before` does not make in nearly the same words."""
    language = language_among(after, before)
    made = {sentence.wording for sentence in _claims(before, language)}
    return tuple(sentence.text for sentence in _claims(after, language) if sentence.wording not in made)


def _claims(text: str, language: Language) -> Iterator[Sentence]:
    return (line.sentence for line in read_reply(text, language) if line.sentence.asserted or line.sentence.values)

"""What checking an answer comes to."""

from typing import Literal, TypeAlias

from sopguard_validators.claims.shapes import Grounding
from sopguard_validators.contract.result import Usage

Judging: TypeAlias = Literal["not_needed", "off", "done", "failed"]


class CheckedAnswer(Grounding):
    """The verdict on an answer, with the judge's part in it."""

    judging: Judging = "not_needed"
    """`off` if a judge was needed and none is set. Constraints and the skill are checked only if it is `done`."""
    usage: Usage = Usage()

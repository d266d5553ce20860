"""Taking off what models put around an answer. Only the outside is touched, never what a JSON string holds."""

import re

_THINK = re.compile(r"[\s\ufeff]*<(think|thinking|reasoning)>", re.IGNORECASE)
# No JSON string holds a bare line break, so a tag that has one beside it is not a string's.
_LONE_CLOSING = re.compile(r"(?:^</think>|</think>\r?\n)\s*", re.MULTILINE)
_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


def without_thinking(text: str) -> str:
    """The text after any leading think blocks. One that never closes leaves nothing."""
    start = 0
    # Some chat templates open the block in the prompt, so the reply has only its end.
    if not _THINK.match(text) and (lone := _LONE_CLOSING.search(text)):
        start = lone.end()
    while opening := _THINK.match(text, start):
        closing = re.compile(rf"</{opening[1]}>\s*", re.IGNORECASE).search(text, opening.end())
        if closing is None:
            return ""
        start = closing.end()
    return text[start:]


def without_fence(text: str) -> str:
    """The inside of a code fence, if the fence is the whole text."""
    bare = text.strip().removeprefix("\ufeff")
    fenced = _FENCE.fullmatch(bare)
    return fenced[1].strip() if fenced else bare

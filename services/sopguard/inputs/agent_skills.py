"""A folder of Agent Skills: one SKILL.md a skill, with YAML front matter above its text."""

import json
import re
from pathlib import Path

from sopguard.inputs.decoding import open_text
from sopguard.inputs.items import SKILL_FILE
from sopguard.inputs.limits import MAX_ITEM_CHARS
from sopguard.inputs.yaml_values import yaml_values
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.shape import JsonObject

_FRONT_MATTER = re.compile(r"(?P<fields>\s*---[ \t]*[\r\n].*?)(?<=[\r\n])---[ \t]*(?:\r\n?|\n|\Z)", re.DOTALL)
_PLAIN_DESCRIPTION = re.compile(r"""(?m)^description:[ \t]+(?P<text>[^\s"'|>\[{&*#].*(?:\n[ \t]+\S.*)*)""")


def read_skills(folder: Path, encoding: str | None = None) -> list[JsonObject]:
    """Each skill as its front matter's fields and `content`, the text below them."""
    found = [folder] if folder.is_file() else folder.rglob("*")
    files = sorted(path for path in found if path.name.lower() == SKILL_FILE)
    if not files:
        raise InputError("no SKILL.md is in this folder" if folder.exists() else "no such folder", str(folder))
    return [_skill(path, encoding) for path in files]


def _quoted(fields: str) -> str:
    """Authors write "Use when: ..." with no quotation marks, and the tools that they write skills for accept it."""

    def quote(found: re.Match[str]) -> str:
        lines = found["text"].split("\n")
        text = json.dumps(" ".join(line.strip() for line in lines), ensure_ascii=False)
        misread = re.search(r":(\s|$)|\s#\w", found["text"])
        return f"description: {text}" + "\n" * (len(lines) - 1) if misread else found[0]

    return _PLAIN_DESCRIPTION.sub(quote, re.sub(r"\r\n?", "\n", fields))


def _skill(path: Path, encoding: str | None) -> JsonObject:
    with open_text(str(path), encoding) as file:
        text = file.read(MAX_ITEM_CHARS)
    front_matter = _FRONT_MATTER.match(text)
    parsed = next(yaml_values(_quoted(front_matter["fields"]), file.name), None) if front_matter else None
    if isinstance(parsed, InputError):
        raise parsed
    if not front_matter or not parsed or not isinstance(parsed.value, dict):
        raise InputError("a skill starts with its name and description, between two lines of ---", file.name)
    if "content" in parsed.value:
        raise InputError("the key 'content' is kept for the skill's text", f"{path}:{parsed.key_lines['content',]}")
    return {"name": path.resolve().parent.name, **parsed.value, "content": text[front_matter.end() :]}

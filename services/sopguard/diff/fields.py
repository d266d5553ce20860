"""The customer's fields, compared with deepdiff. Identity is decided on JSON text, where type and order count."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from sopguard.diff.shapes import FieldChange, SkillDiff
from sopguard.diff.text import word_diff

_NAME_KEYS = ("name", "tool_name", "title", "id")


def identical(before: object, after: object) -> bool:
    return json.dumps(before) == json.dumps(after)


def field_changes(before: object, after: object, root: str = "") -> tuple[FieldChange, ...]:
    if identical(before, after):
        return ()
    # It is slow to import, and most configs pass through unchanged.
    from deepdiff import DeepDiff

    tree = DeepDiff(
        before,
        after,
        view="tree",
        ignore_private_variables=False,
        threshold_to_diff_deeper=0,
        zip_ordered_iterables=True,
    )
    changes = [_change(report, level, root) for report, levels in tree.items() for level in levels]
    changes = sorted([*changes, *_reorderings(before, after, root)], key=lambda change: change.path)
    return tuple(changes or [FieldChange(path=root, kind="changed", before=_json(before), after=_json(after))])


def skill_diffs(before: list[Any], after: list[Any]) -> tuple[tuple[SkillDiff, ...], tuple[FieldChange, ...]]:
    """Each skill against its namesake, and any change in their order."""
    old, new = _by_name(before), _by_name(after)
    # A skill that has no namesake, in the place of another that has none, was renamed.
    partners = {name: name for name in old if name in new} | {
        was: now for was, now in zip(old, new, strict=False) if was not in new and now not in old
    }
    diffs = []
    for name, skill in old.items():
        if name in partners:
            changes = field_changes(skill, new[partners[name]])
            diffs.append(SkillDiff(name=name, kind="changed" if changes else "identical", changes=changes))
        else:
            diffs.append(SkillDiff(name=name, kind="removed"))
    kept = set(partners.values())
    diffs += [SkillDiff(name=name, kind="added") for name in new if name not in kept]
    return tuple(diffs), tuple(_reordering(old, new, "skills"))


def _by_name(skills: list[Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for number, skill in enumerate(skills, 1):
        name = _name(skill) or f"skill {number}"
        while name in named:
            name = f"{name} ({number})"
        named[name] = skill
    return named


def _name(skill: object) -> str | None:
    if isinstance(skill, dict):
        names = (skill[key] for key in _NAME_KEYS if isinstance(skill.get(key), str))
        skill = next(names, None) or _name(skill.get("function"))
    return _printable(skill) if isinstance(skill, str) else None


def _change(report: str, level: Any, root: str) -> FieldChange:
    path = root
    for key in level.path(output_format="list"):
        path = _below(path, key)
    if report.endswith("_added"):
        return FieldChange(path=path, kind="added", after=_json(level.t2))
    if report.endswith("_removed"):
        return FieldChange(path=path, kind="removed", before=_json(level.t1))
    both_text = isinstance(level.t1, str) and isinstance(level.t2, str)
    segments = word_diff(_printable(level.t1), _printable(level.t2)) if both_text else ()
    if all(segment.kind == "same" for segment in segments):  # only blank space differs, which JSON shows better
        segments = ()
    return FieldChange(path=path, kind="changed", before=_json(level.t1), after=_json(level.t2), segments=segments)


def _reorderings(before: object, after: object, path: str) -> Iterator[FieldChange]:
    """deepdiff does not see the order of keys."""
    if isinstance(before, dict) and isinstance(after, dict):
        yield from _reordering(before, after, path)
        for key in before.keys() & after.keys():
            yield from _reorderings(before[key], after[key], _below(path, key))
    elif isinstance(before, list) and isinstance(after, list):
        for index, pair in enumerate(zip(before, after, strict=False)):
            yield from _reorderings(*pair, _below(path, index))


def _reordering(before: Mapping[str, object], after: Mapping[str, object], path: str) -> Iterator[FieldChange]:
    old, new = [key for key in before if key in after], [key for key in after if key in before]
    if old != new:
        yield FieldChange(path=path, kind="reordered", before=_json(old), after=_json(new))


def _below(path: str, key: str | int) -> str:
    if isinstance(key, int) or not key.isidentifier():
        return f"{path}[{_json(key)}]"
    return f"{path}.{key}" if path else key


def _json(value: object) -> str:
    return _printable(json.dumps(value, ensure_ascii=False))


def _printable(text: str) -> str:
    """JSON can hold half of a surrogate pair, and a page cannot."""
    return text.encode(errors="backslashreplace").decode()

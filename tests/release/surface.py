"""What the manual shows of the Python API, and every command, flag and route, one thing a line.

`python -m tests.release.surface` writes it to surface.txt. A line goes only with an upgrade step in the changelog.
"""

import dataclasses
import inspect
import re
from pathlib import Path

import typer
from pydantic import BaseModel

import sopguard
from sopguard.cli import app

PINNED = Path(__file__).with_name("surface.txt")
PROTOCOLS = ("__call__", "__enter__", "__aenter__", "__iter__", "__aiter__", "__len__")


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("sopguard")


def signature(function):
    """Without annotations, whose text depends on the version of Python. A default shows as `=`."""
    parameters = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in inspect.signature(function).parameters.values()
        if each.name not in ("self", "cls")
    ]
    text = str(inspect.Signature(parameters)).replace("=Ellipsis", "=")
    return text + (" async" if inspect.iscoroutinefunction(function) else "")


def members(name, kind):
    yield " < ".join([name, *(base.__name__ for base in kind.__mro__[1:] if base.__name__ in sopguard.__all__)])
    if issubclass(kind, BaseModel):
        yield from (f"{name}.{field}" for field in kind.model_fields)
    elif dataclasses.is_dataclass(kind):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(kind) if field.name[0] != "_")
    else:
        yield from (f"{name}.{field}" for field in getattr(kind, "_fields", ()))
    if is_ours(kind.__init__):
        yield name + signature(kind.__init__)
    for attribute in {attribute for base in filter(is_ours, kind.__mro__) for attribute in vars(base)}:
        if attribute[0] != "_" or attribute in PROTOCOLS:
            member = getattr(kind, attribute, None)
            if inspect.isroutine(member) and is_ours(member):
                yield f"{name}.{attribute}{signature(member)}"
            elif isinstance(member, property):
                yield f"{name}.{attribute}"


def python_api():
    for name in sopguard.__all__:
        thing = getattr(sopguard, name)
        if inspect.isclass(thing):
            yield from members(name, thing)
        else:
            yield name + (signature(thing) if inspect.isfunction(thing) else "")


def documented():
    """A member counts if the manual has its name in code."""
    manual = "".join(page.read_text("utf-8") for page in PINNED.parents[2].glob("docs/*.md"))
    shown = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))))
    for line in python_api():
        member = re.match(r"\w+\.(\w+)", line)
        if not member or member[1] in shown or member[1] in PROTOCOLS:
            yield line


def commands(command, path):
    yield path
    yield from (f"{path} {word}" for each in command.params for word in (*each.opts, *each.secondary_opts))
    for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from commands(command.get_command(None, name), f"{path} {name}")


def routes():
    for path, operations in sopguard.create_app().openapi()["paths"].items():
        for method, operation in operations.items():
            yield (route := f"{method.upper()} {path}")
            yield from (f"{route} {each['in']} {each['name']}" for each in operation.get("parameters", ()))


def surface():
    parts = {"python": documented(), "command": commands(typer.main.get_command(app), "sopguard"), "route": routes()}
    return sorted({f"{part}  {line}" for part, lines in parts.items() for line in lines})


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n", "utf-8")

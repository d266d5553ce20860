"""Texts of any size, in the shapes that are costly to check. No two are alike, so no cache answers for them."""

import base64
import random

RULE = "If the user has not replied for 10 minutes, close the conversation.\n"
_THINGS = ("refund", "exchange", "delivery", "warranty", "gift card", "invoice", "repair", "voucher", "booking", "plan")
_PLACES = ("Lisbon", "Leeds", "Osaka", "Denver", "Lagos", "Perth", "Quito", "Turin", "Pune", "Calgary")
_SENTENCES = (
    "A {thing} in {place} costs ${n}.",
    "We answer a question about the {thing} within {n} business days.",
    "Never promise a {thing} to a customer in {place} before order {n} is paid.",
    "Our {place} office handles each {thing} of more than {n} items.",
    "Be polite, and ask for the number of the {thing}.",
)


def _sentence():
    return random.choice(_SENTENCES).format(
        thing=random.choice(_THINGS), place=random.choice(_PLACES), n=random.randint(2, 9999)
    )


def _lines(size, line):
    lines, total = [], 0
    while total + len(text := line(len(lines)) + "\n") <= size:
        lines.append(text)
        total += len(text)
    return "".join(lines)


def prose(size):
    return _lines(size, lambda _: _sentence())


def sop(size):
    return prose(size - len(RULE)) + RULE


def sop_with_image(size):
    image = base64.b64encode(random.randbytes(size * 3 // 4)).decode()
    return f"You help with loans.\n\n![logo](data:image/png;base64,{image})\n\n{RULE}"


def nested_lists(size):
    return _lines(size, lambda n: f"{'  ' * (n % 40)}- {_sentence()}") + f"\n{RULE}"


def one_deep_list(size):
    return _lines(size, lambda n: f"{'  ' * n}- {_sentence()}") + f"\n{RULE}"


def config(instruction, skills_size=0):
    skills = [{"name": f"s{n}", "instruction": _sentence(), "tags": [n, 0.5]} for n in range(skills_size // 110)]
    return {"basic_settings": {"instruction": instruction}, "skills": skills}


def answer(size, sources_size):
    return {"answer": prose(size), "sources": [{"kind": "knowledge", "text": prose(sources_size)}]}

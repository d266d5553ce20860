"""Answers whose fate in the rules tier the tests of the later tiers rely on."""

POLICY = "Our couriers rest on public holidays."
SOURCES = [{"kind": "knowledge", "text": f"Standard delivery costs $5. {POLICY}"}]

RIGHT = "Standard delivery costs $5."
WRONG = "Standard delivery costs $9."
OPEN = "The couriers take a break on public holidays."
"""True, but in words that only a model can match to the policy."""

INCIDENT = {
    "sources": [{"kind": "instruction", "text": "All products include a consultation fee."}],
    "user": "Why does Acme Clinic keep charging me every month?",
    "answer": "The repeated charge from Acme Clinic is the consultation fee.",
}


def opinion(verdict, *quotes, sentences=(1,)):
    return {"sentences": sentences, "reason": "Because.", "quotes": quotes, "verdict": verdict}


def rulings(*opinions, **more):
    """A judge's reply."""
    return {"rulings": opinions, **more}

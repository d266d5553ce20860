"""What `sopguard ground` prints."""

from rich.text import Text

from sopguard.cli.terminal import BAD_INPUT, FINE, FLAGGED, STYLES, console, plain, print_json, report_bad_item
from sopguard_pipeline.answers.checked import CheckedAnswer
from sopguard_pipeline.answers.summary import Summary
from sopguard_validators.claims.shapes import Claim
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.findings import quote
from sopguard_validators.contract.shape import JsonObject


class GroundReport:
    """Prints each verdict as it comes, or with `summary` only the totals, and works out the exit code."""

    def __init__(self, *, as_json: bool, summary: bool) -> None:
        self._as_json = as_json
        self._summary_only = summary
        self._summary = Summary()
        self._exit_code = FINE
        self._console = console()

    def answer(self, chatbot_id: str | None, checked: CheckedAnswer, place: str) -> None:
        self._summary.add(chatbot_id, checked, place)
        if checked.verdict == "unsupported":
            self._exit_code = max(self._exit_code, FLAGGED)
        if self._summary_only:
            return
        if self._as_json:
            print_json({"verdict": checked.verdict} | checked.model_dump())
            return
        self._console.print(plain(f"{place}: ") + plain(checked.verdict, STYLES[checked.verdict]))
        for claim in checked.claims:
            self._print_claim(claim)

    def bad_item(self, error: InputError) -> None:
        self._exit_code = BAD_INPUT
        report_bad_item(error, as_json=self._as_json)

    def finish(self) -> int:
        totals = self._summary.to_dict()
        if self._as_json:
            if self._summary_only:
                print_json(totals)
        elif self._summary_only or totals["answers"] > 1:
            for chatbot in totals["chatbots"] if self._summary_only else ():
                self._print_chatbot(chatbot)
            self._console.print(plain(f"In all: {_tally(totals)}", "bold"))
            self._console.print(plain(_judging(totals)))
        return self._exit_code

    def _print_claim(self, claim: Claim) -> None:
        verdict = plain(f"{claim.verdict:<12}", STYLES[claim.verdict])
        self._console.print(Text("  ") + verdict + plain(quote(claim.text, 300)))
        if claim.verdict != "supported":
            self._console.print(plain(f"{'':14}{claim.code}: {' '.join(claim.reason.split())}"))
        if claim.source:
            self._console.print(plain(f"{'':14}{claim.source.kind}: {quote(claim.source.text, 300)}", "dim"))

    def _print_chatbot(self, chatbot: JsonObject) -> None:
        self._console.print(plain(chatbot["chatbot_id"] or "(no chatbot_id)", "bold") + plain(f": {_tally(chatbot)}"))
        for reason in chatbot["reasons"]:
            self._console.print(plain(f"{reason['answers']:>6}  {reason['code']}", STYLES["unsupported"]))
            for example in reason["examples"]:
                self._console.print(plain(f"{'':8}{example['source']} {quote(example['claim'])}"))
                self._console.print(plain(f"{'':10}{' '.join(example['reason'].split())}", "dim"))
        self._console.print()


def _tally(counts: JsonObject) -> str:
    share = f" ({counts['blocked'] / counts['answers']:.0%})" if counts["answers"] else ""
    return f"{counts['blocked']} of {counts['answers']} would be blocked{share}, {counts['unchecked']} unchecked"


def _judging(totals: JsonObject) -> str:
    judging, usage = totals["judging"], totals["usage"]
    if not judging["done"] + judging["failed"]:
        return f"Judging: {judging['off']} of {totals['answers']} would take a model call. Add --judge to see its cost."
    tokens = f"{usage['input_tokens']:,} tokens in and {usage['output_tokens']:,} out"
    spent = f"Judging: {judging['done']} judged, {judging['failed']} failed; {usage['model_calls']} call(s), {tokens}"
    if (per_thousand := judging["usd_per_1000_answers"]) is None:
        return f"{spent}; the model's price is not known."
    return f"{spent}; ${usage['cost_usd']:.4f}, or ${per_thousand:.2f} for 1,000 answers."

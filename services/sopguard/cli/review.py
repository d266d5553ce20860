"""`sopguard review`."""

import getpass
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer
from rich.padding import Padding

from sopguard.cli.options import AsJson, ConfigFile, Tenant
from sopguard.cli.report import finding_line, print_result, timeline
from sopguard.cli.stored import AnyTenant, ChatbotId, Revision, print_chatbots, with_service
from sopguard.cli.terminal import FLAGGED, STYLES, console, plain, print_json
from sopguard.configs.errors import ConflictError
from sopguard_validators.contract.config import DEFAULT_TENANT, Timer
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.findings import quote
from sopguard_validators.contract.result import Result
from sopguard_validators.contract.shape import JsonObject

if TYPE_CHECKING:
    from sopguard.configs.decision import Proposal
    from sopguard.configs.fleet import Chatbot
    from sopguard.configs.review import Case, Settled
    from sopguard.configs.service import ConfigService

app = typer.Typer(add_completion=False, no_args_is_help=True, help="See and settle what is held or needs review.")

By = Annotated[str | None, typer.Option("--by", metavar="NAME", help="Who decides. Default: your user name.")]
Reason = Annotated[str | None, typer.Option("--reason", help="Why. Needed to overrule a timer finding.")]
Timers = Annotated[
    list[str] | None,
    typer.Option(
        "--timer",
        metavar="MODE:DELAY:ACTION[:MESSAGE]",
        help="One firing, with its whole delay: idle:20m:message:Still there? or fixed:1h30m:close. Repeat it.",
    ),
]
Conditions = Annotated[
    list[str] | None, typer.Option("--when", metavar="N:CONDITION", help="A condition of the Nth timer, word for word.")
]
Tasks = Annotated[
    list[str] | None,
    typer.Option("--task", metavar="N:KIND:VALUE", help="For the Nth timer: assign, tag, template, note or other."),
]
Once = Annotated[list[str] | None, typer.Option("--once", metavar="N", help="The Nth timer fires only once.")]
WorkingTime = Annotated[
    list[str] | None, typer.Option("--working-time", metavar="N", help="The Nth timer counts working time only.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be served and overruled, and save nothing.")]

_TIMER = re.compile(r"(?s)(idle|fixed):((?:[0-9]{1,9}[dhms])+|[0-9]{1,9}):(message|close|handoff|task)(?::(.*))?")
_TASK = r":(assign|tag|template|note|other):(\s*\S.*)"
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "": 1}


@app.command("list")
def list_queue(
    tenant: AnyTenant = None,
    search: Annotated[str, typer.Option("--search", help="Part of a tenant or chatbot id.")] = "",
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """The chatbots that wait for a decision."""
    from sopguard.configs.review import QUEUED

    async def read(service: "ConfigService") -> "list[Chatbot]":
        return [bot async for bot in service.fleet.scan(tenant_id=tenant, status=QUEUED, search=search)]

    print_chatbots(with_service(config, read), as_json=as_json, if_none="Nothing waits for review.")


@app.command()
def show(
    chatbot: ChatbotId, tenant: Tenant = DEFAULT_TENANT, config: ConfigFile = None, as_json: AsJson = False
) -> None:
    """A chatbot's findings, timeout passages, draft and revision."""
    case = with_service(config, lambda service: service.review.case(chatbot, tenant_id=tenant))
    if as_json:
        print_json(case.to_dict())
    else:
        _print_case(case)


@app.command()
def approve(
    chatbot: ChatbotId,
    tenant: Tenant = DEFAULT_TENANT,
    reason: Reason = None,
    by: By = None,
    revision: Revision = None,
    dry_run: DryRun = False,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Serve the draft as it stands."""

    async def decide(service: "ConfigService") -> Result:
        seen = await _revision(service, tenant, chatbot, revision)
        return await service.review.approve(chatbot, tenant_id=tenant, by=_who(by), revision=seen, reason=reason)

    if dry_run:
        proposal = with_service(config, lambda service: service.review.preview(chatbot, tenant_id=tenant))
        _print_proposal(proposal, as_json)
    else:
        _print_result(with_service(config, decide, "write"), as_json)


@app.command()
def correct(
    chatbot: ChatbotId,
    timer: Timers = None,
    when: Conditions = None,
    task: Tasks = None,
    once: Once = None,
    working_time: WorkingTime = None,
    no_timers: Annotated[bool, typer.Option("--no-timers", help="Serve no timers.")] = False,
    remove: Annotated[
        list[str] | None, typer.Option("--remove", help="A passage to take out of the SOP, word for word. Repeat it.")
    ] = None,
    tenant: Tenant = DEFAULT_TENANT,
    reason: Reason = None,
    by: By = None,
    revision: Revision = None,
    dry_run: DryRun = False,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Enter the timers, and the passages that they replace."""
    if bool(timer) == no_timers:
        raise InputError("give either --timer, once for each timer, or --no-timers")
    timers = _timers(timer or (), when or (), task or (), once or (), working_time or ())

    async def preview(service: "ConfigService") -> "Proposal":
        return await service.review.preview(chatbot, tenant_id=tenant, timers=timers, remove=remove or ())

    async def decide(service: "ConfigService") -> Result:
        seen = await _revision(service, tenant, chatbot, revision)
        return await service.review.correct(
            chatbot, tenant_id=tenant, timers=timers, remove=remove or (), by=_who(by), revision=seen, reason=reason
        )

    if dry_run:
        _print_proposal(with_service(config, preview), as_json)
    else:
        _print_result(with_service(config, decide, "write"), as_json)


@app.command()
def withdraw(
    chatbot: ChatbotId,
    revision: Annotated[int, typer.Option("--revision", metavar="N", help="As `review show` gave it.")],
    tenant: Tenant = DEFAULT_TENANT,
    by: Annotated[str | None, typer.Option("--by", metavar="NAME", help="Who withdraws it, for the history.")] = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Take a decision back."""
    result = with_service(
        config, lambda service: service.review.withdraw(chatbot, tenant_id=tenant, revision=revision, by=by), "write"
    )
    _print_result(result, as_json)


@app.command()
def alike(
    chatbot: ChatbotId,
    settle: Annotated[bool, typer.Option("--settle", help="Make this chatbot's decision for each of them.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Withdraw the decisions that --settle made.")] = False,
    all_tenants: Annotated[bool, typer.Option("--all-tenants", help="Look in every tenant.")] = False,
    tenant: Tenant = DEFAULT_TENANT,
    by: By = None,
    revision: Revision = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """List, or settle at once, the queued chatbots with the same timeout passages as this one."""
    if settle and undo:
        raise InputError("give either --settle or --undo")
    if not (settle or undo):
        found = with_service(
            config, lambda service: service.review.alike(chatbot, tenant_id=tenant, all_tenants=all_tenants)
        )
        print_chatbots(list(found), as_json=as_json, if_none="No queued chatbot has the same timeout passages.")
        return

    async def change(service: "ConfigService") -> "tuple[Settled, ...]":
        act = partial(service.review.settle_alike, revision=revision) if settle else service.review.unsettle_alike
        return await act(chatbot, tenant_id=tenant, by=_who(by), all_tenants=all_tenants)

    settled = with_service(config, change, "write")
    _print_settled(settled, "Settled" if settle else "Undone for", as_json)
    if any(each.error for each in settled):
        raise typer.Exit(FLAGGED)


async def _revision(service: "ConfigService", tenant: str, chatbot: str, given: int | None) -> int:
    """A first decision needs no revision; replacing one does."""
    if given is not None:
        return given
    case = await service.review.case(chatbot, tenant_id=tenant)
    if case.decision:
        raise ConflictError(
            f"{case.decision.by} has already decided on {quote(chatbot)}; "
            f"see `sopguard review show`, and pass --revision {case.chatbot.revision} to replace that"
        )
    return case.chatbot.revision


def _who(by: str | None) -> str:
    try:
        return getpass.getuser() if by is None else by
    except (KeyError, OSError):
        raise InputError("this user has no name; say who decides with --by") from None


def _timers(
    texts: Sequence[str], when: Sequence[str], tasks: Sequence[str], once: Sequence[str], working_time: Sequence[str]
) -> list[Timer]:
    timers = [_parse_timer(text) for text in texts]

    def numbered(usage: str, values: Sequence[str], rest: str = "") -> Iterator[tuple[JsonObject, Sequence[str]]]:
        for value in values:
            found = re.fullmatch(f"([1-9][0-9]{{0,3}}){rest}", value, re.DOTALL)
            if not found or int(found[1]) > len(timers):
                raise InputError(f"{quote(value)} does not fit {usage}, where N counts the --timer options from 1")
            yield timers[int(found[1]) - 1], found.groups()[1:]

    for timer, [condition] in numbered("--when N:CONDITION", when, r":(\s*\S.*)"):
        timer.setdefault("when", []).append(condition.strip())
    for timer, (kind, value) in numbered("--task N:assign|tag|template|note|other:VALUE", tasks, _TASK):
        timer.setdefault("tasks", []).append({"kind": kind, "value": value.strip()})
    for timer, _ in numbered("--once N", once):
        timer["once"] = True
    for timer, _ in numbered("--working-time N", working_time):
        timer["clock"] = "business"
    return list(map(Timer.model_validate, timers))


def _parse_timer(text: str) -> JsonObject:
    """With no MESSAGE, the timer gets the one that its rule quotes. With an empty one, it gets none."""
    if not (found := _TIMER.fullmatch(text)):
        raise InputError(
            f"--timer {quote(text)} must be MODE:DELAY:ACTION[:MESSAGE], where MODE is idle or fixed, "
            "DELAY is like 90, 20m or 1h30m, and ACTION is message, close, handoff or task"
        )
    mode, delay, action, message = found.groups()
    seconds = sum(int(number) * _SECONDS[unit] for number, unit in re.findall(r"(\d+)(\D?)", delay))
    timer = {"mode": mode, "delay_seconds": seconds, "action": action}
    return timer if message is None else timer | {"message": message}


def _print_result(result: Result, as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        print_result(console(), result, result.chatbot_id)


def _print_case(case: "Case") -> None:
    out = console()
    print_result(out, case.result, case.result.chatbot_id)
    _print_texts("Timeout passages", case.passages)
    whose = "The decision" if case.decision else "The draft"
    if case.draft and (case.result.status != "ok" or case.draft.timers != case.result.timers):
        _print_timers(f"{whose}'s timers", case.draft.timers)
    _print_texts("Taken out of the SOP" if case.draft == case.result.served else f"{whose} takes out", case.removed)
    out.print(f"Revision {case.chatbot.revision}")


def _print_proposal(proposal: "Proposal", as_json: bool) -> None:
    if as_json:
        print_json(proposal.model_dump(mode="json"))
        return
    _print_texts("The instruction that would be served", [proposal.served.instructions])
    _print_timers("The timers that would be served", proposal.served.timers)
    if withheld := [timer for timer in proposal.draft.timers if timer not in proposal.served.timers]:
        _print_timers("Not served until timers.extended is set", withheld)
    for finding in proposal.faults or proposal.objections:
        console().print(finding_line(finding, "refused by" if proposal.faults else "overrules"))
    console().print("Nothing was saved." + " Deciding needs --reason." * proposal.needs_reason)


def _print_timers(heading: str, timers: Sequence[Timer]) -> None:
    console().print(heading if timers else f"{heading}: none", style="bold")
    if timers:
        console().print(Padding(timeline(timers), (0, 2), expand=False), soft_wrap=False)


def _print_texts(heading: str, texts: Sequence[str]) -> None:
    if texts:
        console().print(heading, style="bold")
    for text in texts:
        console().print(plain("  " + text.replace("\n", "\n  ")))


def _print_settled(settled: "Sequence[Settled]", verb: str, as_json: bool) -> None:
    for each in settled:
        if as_json:
            print_json(each.model_dump())
        elif each.error:
            console().print(plain(f"{each.tenant_id}/{each.chatbot_id} stays: {each.error}", STYLES["error"]))
    if not as_json:
        console().print(f"{verb} {sum(not each.error for each in settled)} of {len(settled)}.")

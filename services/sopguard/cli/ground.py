"""`sopguard ground`."""

import asyncio
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from sopguard.cli import options
from sopguard.cli.ground_report import GroundReport
from sopguard.cli.terminal import progress
from sopguard.inputs.items import Item, read_items
from sopguard.inputs.settings_file import load_settings
from sopguard_pipeline.answers.checked import CheckedAnswer
from sopguard_validators.contract.errors import InputError

if TYPE_CHECKING:
    from sopguard_pipeline.answers.checker import AnswerChecker

app = typer.Typer(add_completion=False)


@app.command()
def ground(
    paths: options.Paths,
    entailment: Annotated[
        bool | None,
        typer.Option("--entailment/--no-entailment", help="Run a local model on the claims that rules leave open."),
    ] = None,
    entailment_model: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="The local model. Implies --entailment.")
    ] = None,
    judge: Annotated[
        str | None, typer.Option("--judge", "--model", metavar="NAME", help="A chat model that judges each answer.")
    ] = None,
    base_url: options.BaseUrl = None,
    summary: Annotated[
        bool, typer.Option("--summary", help="Report how many would be blocked, by chatbot and reason.")
    ] = False,
    as_json: options.AsJson = False,
    concurrency: Annotated[int, typer.Option(min=1, help="How many answers are checked at once.")] = 8,
    encoding: options.Encoding = None,
    config: options.ConfigFile = None,
) -> None:
    """Check each claim of a bot's answers against their trusted sources.

    With no flags only the rules run: no download and no network.
    """
    from sopguard_pipeline.answers.checker import AnswerChecker

    settings = load_settings(config).with_model(judge, base_url)
    if base_url and not (judge or settings.grounding.judge):
        raise InputError("--base-url needs a judge: add --judge NAME")
    if entailment is None and entailment_model:
        entailment = True
    flags = {"entailment": entailment, "entailment_model": entailment_model, "judge": judge}
    grounding = settings.grounding.model_copy(update={name: v for name, v in flags.items() if v is not None})
    checker = AnswerChecker(grounding, model_settings=settings.model, guard=settings.agent.empty_response_guard)
    report = GroundReport(as_json=as_json, summary=summary)
    asyncio.run(_check_all(checker, read_items(paths, encoding=encoding), report, concurrency))
    raise typer.Exit(report.finish())


async def _check_all(
    checker: "AnswerChecker", items: Iterator[Item | InputError], report: GroundReport, concurrency: int
) -> None:
    from sopguard_pipeline.answers.checker import as_answer

    slots = asyncio.Semaphore(concurrency)

    async def one(item: Item | InputError) -> tuple[str | None, CheckedAnswer, str] | InputError:
        if isinstance(item, InputError):
            return item
        try:
            answer = as_answer(item.value)
        except InputError as error:
            return item.error(error.cause)
        async with slots:
            return answer.chatbot_id, await checker.check(answer), item.source

    async with checker:
        await checker.prepare()
        with progress() as bar:
            count = bar.add_task("Checking", total=None)
            # A log is read a part at a time, and only while no check is running against its time limit.
            while part := list(islice(items, 16 * concurrency)):
                for task in [asyncio.create_task(one(item)) for item in part]:
                    if isinstance(done := await task, InputError):
                        report.bad_item(done)
                    else:
                        report.answer(*done)
                    bar.advance(count)

"""Run an audit over files or a collection. Nothing is written to either, and nothing is kept but counts."""

from collections.abc import AsyncIterable, Callable, Iterable

from sopguard.audit.documents import document_context, is_document
from sopguard.audit.logs import LogReader
from sopguard.audit.report import AuditReport
from sopguard.audit.tally import Context, Tally
from sopguard.inputs.items import Item
from sopguard_validators.contract.errors import InputError

OnError = Callable[[InputError], None]


def audit_records(items: Iterable[Item | InputError], log: LogReader, on_error: OnError) -> AuditReport:
    """Prompt logs, and exports of cached configs. A record that is neither is counted as skipped."""

    def context(item: Item) -> Context | None:
        return log.context(item) or (document_context(item) if is_document(item.value) else None)

    with Tally() as tally:
        for item in items:
            _count(item, context, tally, on_error)
        return tally.report()


async def audit_documents(items: AsyncIterable[Item], on_error: OnError) -> AuditReport:
    with Tally() as tally:
        async for item in items:
            _count(item, document_context, tally, on_error)
        return tally.report()


def _count(item: Item | InputError, read: Callable[[Item], Context | None], tally: Tally, on_error: OnError) -> None:
    try:
        if isinstance(item, InputError):
            raise item
        context = read(item)
    except InputError as error:
        tally.unreadable += 1
        on_error(error)
        return
    if context is None:
        tally.skipped += 1
    else:
        tally.add(context)

"""Bringing a store up to this release's version."""

import logging

from sopguard.plural import count_of
from sopguard.store.errors import NewerStoreError
from sopguard.store.protocol import Store
from sopguard_validators.contract.errors import StoreError
from sopguard_validators.contract.shape import Shape

log = logging.getLogger(__name__)


class MigrationStep(Shape):
    """A migration that ran, or would run."""

    version: int
    summary: str
    documents: int
    """How many documents it changed."""
    kept: int = 0
    """For how many of them it first kept a copy of what it removed."""

    def describe(self, verb: str = "changed") -> str:
        counts = f": {count_of(self.documents, 'document')} {verb}, {self.kept:,} with a copy kept"
        return f"{self.version}. {self.summary}{counts if self.documents else ''}"


class Migration(Shape):
    """Where a store stands."""

    version: int | None
    """None until the store has been reached."""
    latest: int
    error: str | None = None
    steps: tuple[MigrationStep, ...] = ()


async def read_version(store: Store) -> Migration:
    """Writes nothing. Raises NewerStoreError if a later release has migrated the store."""
    version, latest = await store.version(), len(store.steps)
    if version > latest:
        raise NewerStoreError(version, latest)
    return Migration(version=version, latest=latest)


async def migrate(store: Store, *, dry_run: bool = False) -> Migration:
    """Run what is due, in order. A failure is reported in the result, and leaves the version where it was."""
    version, failure = (await read_version(store)).version or 0, None
    done: list[MigrationStep] = []
    try:
        for number, step in enumerate(store.steps[version:], start=version + 1):
            documents, kept = await step.run(dry_run)
            done.append(MigrationStep(version=number, summary=step.summary, documents=documents, kept=kept))
            if not dry_run:
                # A warning is shown even where the host has not set up logging.
                log.log(logging.WARNING if documents else logging.INFO, "migration %s", done[-1].describe())
                await store.advance(number)
                version = number
    except StoreError as error:
        failure = str(error)
    return Migration(version=version, latest=len(store.steps), error=failure, steps=tuple(done))

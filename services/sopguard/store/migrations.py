"""Bringing a store up to this release's version."""

import logging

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
    caution: str | None = None


class Migration(Shape):
    """Where a store stands."""

    version: int | None
    """None until the store has been reached."""
    latest: int
    error: str | None = None
    steps: tuple[MigrationStep, ...] = ()


async def migrate(store: Store, *, dry_run: bool = False) -> Migration:
    """Run what is due, in order. A failure is logged and reported, and leaves the version where it was."""
    latest = len(store.steps)
    stored = await store.versions()
    version = max(stored, default=0)
    if version > latest:
        raise NewerStoreError(version, latest)
    done: list[MigrationStep] = []
    try:
        if len(stored) > 1 and not dry_run:
            log.warning("the store holds several version numbers, %s; keeping %d", sorted(stored), version)
            await store.advance(version)
        for number, step in enumerate(store.steps[version:], start=version + 1):
            if dry_run:
                documents = await step.count() if step.count else 0
            else:
                documents = await step.run()
                await store.advance(number)
                version = number
                log.info("migration %d is done and changed %d documents", number, documents)
            done.append(MigrationStep(version=number, summary=step.summary, documents=documents, caution=step.caution))
    except StoreError as error:
        log.error("migrating the store failed at version %d; the next start tries again: %s", version, error)
        return Migration(version=version, latest=latest, error=str(error), steps=tuple(done))
    return Migration(version=version, latest=latest, steps=tuple(done))

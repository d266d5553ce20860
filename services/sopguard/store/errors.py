"""The ways in which a store fails. No message holds a password or a customer's text."""

from sopguard_validators.contract.errors import StoreError


class StoreDownError(StoreError):
    """The store did not answer, or cannot be used at all for now. A write may or may not have happened."""


class NewerStoreError(StoreError):
    """A later release has migrated the store, so this one must not write to it."""

    def __init__(self, found: int, known: int) -> None:
        super().__init__(
            f"the store is at version {found}, and this release of sopguard knows versions up to {known}; "
            "nothing was written: upgrade sopguard, or name another store"
        )


class DamagedRecordError(StoreError):
    """A stored record has a field that sopguard would not have written."""


class RecordRefusedError(StoreError):
    """The store is up, but will never take this record."""

"""What a store keeps. Every field is a scalar, and a customer's data is ASCII JSON text, which any store can carry."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from sopguard_validators.contract.errors import StoreError
from sopguard_validators.contract.findings import Status

_SEPARATOR = "\x1f"  # no id holds a control character, and this one sorts before all that an id can hold


def record_id(*key: str) -> str:
    return _SEPARATOR.join(key)


def record_key(record_id: str) -> tuple[str, ...]:
    return tuple(record_id.split(_SEPARATOR))


class Record(BaseModel):
    """A row or a document. Fields that this release does not declare are neither read nor removed."""

    model_config = ConfigDict(frozen=True, extra="ignore", hide_input_in_errors=True)

    KIND: ClassVar[str]
    """The table's name, and the setting that names the collection."""
    KEY: ClassVar[tuple[str, ...]]
    DISPOSABLE: ClassVar[bool] = False
    """Whether it can be made again, so that a damaged one may be dropped."""

    revision: int = 0
    """How often it has been written; 0 if it is not stored."""

    @property
    def id(self) -> str:
        return record_id(*(getattr(self, name) for name in self.KEY))

    def changed(self, **fields: object) -> Self:
        return self.model_copy(update=fields)

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self | None:
        """None if the record is damaged and disposable."""
        try:
            return cls.model_validate({"revision": None, **fields})
        except ValidationError as error:
            if cls.DISPOSABLE:
                return None
            key = "/".join(str(fields.get(name)) for name in cls.KEY)
            raise StoreError(f"the record {key} in {cls.KIND} has a damaged {error.errors()[0]['loc'][0]}") from None


class ChatbotRecord(Record):
    """Where a chatbot stands. It outlives a delete, so that replicas hear of that too."""

    KIND = "chatbots"
    KEY = ("tenant_id", "chatbot_id")

    tenant_id: str
    chatbot_id: str
    search_text: str
    updated_at: str
    generation: int = 0
    """Counts the changes that outdate what a replica has in memory: saves, decisions, refreshes and deletes."""
    edited: int = 0
    """The revision of the latest change that someone made. Later ones only recorded what enhancing came to."""
    saved: bool = False
    config_hash: str | None = None
    """The current version; None once deleted."""
    settled_hash: str | None = None
    """The latest version that a model or an admin settled. A pending result may keep its timers."""
    status: Status | None = None
    engine: str | None = None
    codes: str = ""
    """The codes of the errors and warnings, separated by spaces."""
    passages_hash: str | None = None
    """Of the timeout passages, while the chatbot waits for review."""
    decided: bool = False
    decision: str | None = None


class VersionRecord(Record):
    """One raw config."""

    KIND = "history"
    KEY = ("tenant_id", "chatbot_id", "config_hash")

    tenant_id: str
    chatbot_id: str
    config_hash: str
    first_seen: str
    position: str
    """Sorts by time, and is unique within a chatbot."""
    status: Status
    raw: str


class CachedRecord(Record):
    """The final result for one raw config."""

    KIND = "configs"
    KEY = ("tenant_id", "chatbot_id", "config_hash")
    DISPOSABLE = True

    tenant_id: str
    chatbot_id: str
    config_hash: str
    cache_version: str
    checks_version: int
    status: Status
    engine: str
    decided: bool = False
    """Whether an admin's decision shaped `status` and `config`."""
    config: str
    """The enhanced config, for audits and for the host's eyes. What is served is assembled from `outcome`."""
    outcome: str
    seal: str
    """A digest of `outcome` and the instruction that it was checked against."""
    work_id: str | None = None
    """The run of the model that made it; None if no model was configured."""


class WorkRecord(Record):
    """The model's work on one instruction text. Lease and outcome share a record, so that one write guards both."""

    KIND = "work"
    KEY = ("tenant_id", "instruction_hash", "cache_version")
    DISPOSABLE = True

    tenant_id: str
    instruction_hash: str
    cache_version: str
    holder: str | None = None
    work_id: str | None = None
    outcome: str | None = None
    seal: str | None = None


class KeyRecord(Record):
    """An API key, without its secret."""

    KIND = "api_keys"
    KEY = ("key_id",)

    key_id: str
    secret_hash: str
    cookie_secret: str
    state: Literal["live", "revoked"]
    """Keys are only added and revoked, so counting by this tells whether any has changed."""
    role: str
    tenant_id: str | None = None
    name: str
    created_at: str
    revoked_at: str | None = None

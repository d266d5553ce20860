"""`sopguard keys`: create, list and revoke API keys."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from sopguard.cli.options import AsJson, ConfigFile
from sopguard.cli.stored import print_table, with_service
from sopguard.cli.terminal import console, plain, print_json
from sopguard_validators.contract.config import DEFAULT_TENANT, MAX_ID_LENGTH
from sopguard_validators.contract.errors import InputError
from sopguard_validators.contract.shape import JsonObject

if TYPE_CHECKING:
    from sopguard.store.keys import ApiKey

app = typer.Typer(add_completion=False, no_args_is_help=True, help="Create, list and revoke the server's API keys.")


class Role(StrEnum):
    read = "read"
    admin = "admin"
    operator = "operator"


@app.command()
def create(
    role: Annotated[Role, typer.Option(help="read or admin for one tenant; operator for all.")] = Role.read,
    tenant: Annotated[
        str | None, typer.Option(metavar="ID", help=f"The tenant of a read or admin key. Default: {DEFAULT_TENANT}.")
    ] = None,
    name: Annotated[str, typer.Option(help="Who or what uses it. Decisions are recorded under it.")] = "",
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Create a key and print it, this once."""
    from sopguard.web.auth.keyring import issue_key

    if role is Role.operator and tenant is not None:
        raise InputError("an operator key covers every tenant, so it takes no --tenant")
    if tenant is None and role is not Role.operator:
        tenant = DEFAULT_TENANT
    if tenant == "" or any(len(text) > MAX_ID_LENGTH or not text.isprintable() for text in (tenant or "", name)):
        raise InputError(f"--tenant and --name must be 1 to {MAX_ID_LENGTH} printable characters")
    key, secret = with_service(config, lambda service: issue_key(service, role.value, tenant, name), "write")
    if as_json:
        print_json(_public(key) | {"key": secret})
        return
    scope = "every tenant" if tenant is None else f"the tenant {tenant}"
    console(stderr=True).print(plain(f"Created {role} key {key.key_id} for {scope}. It is not shown again."))
    print(secret)


@app.command("list")
def list_keys(as_json: AsJson = False, config: ConfigFile = None) -> None:
    """List the keys, revoked ones too."""
    keys = with_service(config, lambda service: service.keys.all())
    if as_json:
        for key in keys:
            print_json(_public(key))
    elif not keys:
        console(stderr=True).print("There are no keys. `sopguard serve` makes the first, and prints it.")
    else:
        print_table(("id", "role", "tenant", "name", "created", "revoked"), list(map(_row, keys)))


@app.command()
def revoke(
    key: Annotated[str, typer.Argument(metavar="ID", help="The key's id, or the key itself.")],
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Revoke a key. Running servers refuse it within a second or so."""
    from sopguard.web.auth.keyring import id_of

    revoked = with_service(config, lambda service: service.keys.revoke(id_of(key)), "write")
    if as_json:
        print_json(_public(revoked))
    else:
        console().print(plain(f"Revoked {revoked.role} key {revoked.key_id}."))


def _public(key: "ApiKey") -> JsonObject:
    return key.model_dump(mode="json", exclude={"secret_hash", "cookie_secret"})


def _row(key: "ApiKey") -> list[Text]:
    days = (f"{day:%Y-%m-%d}" if day else "" for day in (key.created_at, key.revoked_at))
    cells = key.key_id, key.role, key.tenant_id or "(all)", key.name, *days
    return [plain(cell, "dim" if key.revoked_at else "") for cell in cells]

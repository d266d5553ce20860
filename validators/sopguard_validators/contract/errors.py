"""The exception tree.

SopguardError
├── InputError      the caller's mistake: a file, a config, a setting or an argument
├── ProviderError   no model gave a usable reply
├── StoreError      the store cannot do what was asked
└── RunError        an agent run or a guard had to stop

Each layer narrows these next to the code that raises them.
"""


class SopguardError(Exception):
    """The base of every error that sopguard raises on purpose. Its text is fit to show to a user."""


class InputError(SopguardError, ValueError):
    """Something the caller passed cannot be used. `source` is the place, as FILE or FILE:LINE, where it is known."""

    def __init__(self, cause: str, source: str | None = None) -> None:
        super().__init__(f"{source}: {cause}" if source else cause)
        self.cause = cause
        self.source = source


class ProviderError(SopguardError):
    """No model gave a usable reply."""


class StoreError(SopguardError):
    """The store cannot do what was asked."""


class RunError(SopguardError):
    """An agent run or a guard had to stop."""

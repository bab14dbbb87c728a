"""A refusal that the page can show at each field."""

from collections.abc import Mapping

from karada_host import KaradaError, redact


class FieldError(KaradaError):
    """`fields` has the cause for each dotted key, such as `plugins.llm.model`."""

    def __init__(self, fields: Mapping[str, str], status: int = 400) -> None:
        self.fields = {key[:200]: redact(cause) for key, cause in fields.items()}
        super().__init__("; ".join(f"{key}: {cause}" for key, cause in self.fields.items()), status)

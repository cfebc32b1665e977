"""The person's `config.toml`: the only place where model addresses and key names live."""

from typing import Literal, Self
from urllib.parse import urlsplit

import tomlkit
from filelock import FileLock
from pydantic import Field, model_validator
from tomlkit.exceptions import TOMLKitError

from socium.errors import SociumError
from socium.home.disk import write_atomic
from socium.home.folder import Home
from socium.schema import Month, Section, parse


class ModelEntry(Section):
    """What a model alias stands for."""

    backend: Literal["embedded", "vllm"]
    model: str = Field(min_length=1)
    url: str | None = None
    key_env: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    released: Month | None = None

    @model_validator(mode="after")
    def _address_fits_backend(self) -> Self:
        if self.backend == "embedded":
            if self.url or self.key_env:
                raise ValueError("an embedded model runs here, so it takes no url or key.")
            return self
        address = urlsplit(self.url or "")
        if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
            raise ValueError("a vLLM model needs its server's url, such as http://127.0.0.1:8000.")
        if address.username or address.password or address.query:
            raise ValueError("keep secrets out of the url; name a variable with --key-env.")
        return self


class Config(Section):
    models: dict[str, ModelEntry] = {}


def read_config(home: Home) -> Config:
    return parse(Config, _document(home).unwrap(), "config.toml")


def save_model(home: Home, alias: str, entry: ModelEntry) -> None:
    """Add or replace one alias, keeping the person's comments and layout."""
    with FileLock(home.path / "config.toml.lock"):
        read_config(home)
        document = _document(home)
        models = document.setdefault("models", tomlkit.table(is_super_table=True))
        models[alias] = entry.model_dump(exclude_none=True)
        write_atomic(home.path / "config.toml", tomlkit.dumps(document).encode())


def _document(home: Home) -> tomlkit.TOMLDocument:
    path = home.path / "config.toml"
    try:
        return tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
    except (TOMLKitError, UnicodeDecodeError) as error:
        raise SociumError(f"{path} is not valid UTF-8 TOML: {error}. Correct it.") from None

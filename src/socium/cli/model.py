"""`socium model`"""

from typing import Annotated, Literal

import typer
from typer import Option

from socium.cli.command import Output, command, table
from socium.home.folder import Home
from socium.llm.models import add_model, list_models

app = typer.Typer(help="Give language models the aliases that studies name them by.")


@command(app, "add")
def _add(
    home: Home,
    alias: str,
    backend: Annotated[Literal["embedded", "vllm"], Option()],
    model: Annotated[
        str, Option(help="A Hugging Face name or folder, or the server's name for it.")
    ],
    url: Annotated[str | None, Option(help="The vLLM server's address.")] = None,
    key_env: Annotated[str | None, Option(help="The variable that holds the server's key.")] = None,
    released: Annotated[str | None, Option(help="When its weights came out, as YYYY-MM.")] = None,
) -> Output:
    """Register a model, or point an alias somewhere else."""
    added = add_model(
        home, alias, backend=backend, model=model, url=url, key_env=key_env, released=released
    )
    return Output(added, [f"{alias} now means {added.model}. Use it as behavior.model={alias}."])


@command(app, "list")
def _list(home: Home) -> Output:
    """List the aliases."""
    models = list_models(home)
    rows = [(m.alias, m.backend, m.model, m.released or "unknown") for m in models]
    return Output({"models": models}, [table(["Alias", "Backend", "Model", "Released"], rows)])

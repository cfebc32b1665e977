"""The example election on the default embedded model, and the longer two on a smaller one."""

from typing import Any

from real_data import a_home, finish, imported, scored

from socium.home.folder import Home
from socium.llm.checks import register
from socium.reports.validation.sections import sections
from socium.study_state.spec import assigned, read_spec
from socium.workflows.examples import example, install_samples

ELECTIONS = ["election", "election:no-knowledge", "election:no-census", "election:2024"]


def spec_of(home: Home, name: str) -> dict[str, Any]:
    install_samples(home, read_spec(spec := example(name).study))
    return spec if name in ELECTIONS else assigned(spec, {"behavior.model": "base"})


def show(home: Home, name: str) -> None:
    section = sections(scored(home, name.replace(":", "-"), spec_of(home, name)))[0]
    main = section.tables[0]
    print(f"\n{name}\n\n| {' | '.join(main.headings)} |\n{'|---' * len(main.headings)}|")
    print(*(f"| {' | '.join(row)} |" for row in main.rows), *section.findings, sep="\n", flush=True)


def main() -> None:
    with a_home() as home:
        register(home, "base", None, {}, backend="embedded", model="google/flan-t5-base")
        has_2022 = imported(home, "ces2022", "ces/ces2022", preset="ces", collected="2022-12")
        for name in (*ELECTIONS[: 3 + has_2022], "spending"):
            show(home, name)
        finish(home, "news-reference", spec_of(home, "news:reference"))
        show(home, "news")
    print("\nSocioVerse's best NRMSE and KL: spending 0.026 and 0.016, news 0.055 and 0.113.")


if __name__ == "__main__":
    main()

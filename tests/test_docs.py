import re
from pathlib import Path

import pytest

from socium.study_state.spec import read_spec
from socium.study_state.spec_files import load_file

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src=")([^)#"]+)', page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", list(ROOT.glob("docs/*.md")), ids=lambda p: p.name)
def test_links_lead_to_a_heading(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#([^)]+)\)", page.read_text("utf-8")):
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (file or page.name)).read_text("utf-8"), re.M
        )
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_manuals_spec_is_valid(write):
    text = (ROOT / "docs/studies.md").read_text("utf-8").split("```yaml\n")[1].split("```")[0]
    assert read_spec(load_file(write("spec.yaml", text))).population.size == 20_000

"""The Agent Skills in the folders beside this file."""

from dataclasses import dataclass
from pathlib import Path

import yaml


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str

    def text(self) -> str:
        return self.body


def load() -> list[Skill]:
    skills = []
    for path in sorted(Path(__file__).parent.glob("*/SKILL.md")):
        _, header, body = path.read_text("utf-8").split("---\n", 2)
        about = yaml.safe_load(header)
        skills.append(Skill(about["name"], about["description"], body.strip()))
    return skills

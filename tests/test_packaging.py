"""Installed outside the checkout, from a wheel and from git, Socium runs its demo."""

import html
import os
import shutil
import site
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support.studies import socium

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")


def call(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """The working tree as it stands, committed to a repository of its own."""
    copy = tmp_path / "source"
    for name in call("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if os.path.lexists(ROOT / name):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name, follow_symlinks=False)
    call("git", "init", cwd=copy)
    call("git", "add", ".", cwd=copy)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    call("git", *identity, "-c", "commit.gpgsign=false", "commit", "-m", "Copy", cwd=copy)
    return copy


@pytest.mark.parametrize("route", ["wheel", "git"])
@pytest.mark.slow
def test_an_installed_copy_runs_the_demo(home, server, source, tmp_path, route):
    requirement = f"git+{source.as_uri()}"
    if route == "wheel":  # Built from the source archive, as a release is.
        call(sys.executable, "-m", "build", "--no-isolation", cwd=source)
        requirement = shutil.copy(next(source.glob("dist/*.whl")), tmp_path)

    # Dependencies are borrowed from this environment; its editable Socium is not.
    venv = tmp_path / "venv"
    call(sys.executable, "-m", "venv", "--without-pip", venv, cwd=tmp_path)
    paths = sysconfig.get_paths("venv", {"base": venv, "platbase": venv})
    Path(paths["purelib"], "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python = Path(paths["scripts"], "python")
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed"]
    call(python, "-m", "pip", "install", *options, requirement, cwd=tmp_path)
    source.rename(tmp_path / "moved")

    where = "import socium.study_state as s; print(s.__file__)"
    assert call(python, "-c", where, cwd=tmp_path).startswith(str(venv))
    installed = {"command": [Path(paths["scripts"], "socium")], "cwd": tmp_path}
    written = socium(home, "demo", "--yes", "--model", "fake", **installed)
    assert written["findings"][0] in html.unescape(
        (tmp_path / "socium-demo.html").read_text("utf-8")
    )
    assert "start_run" in socium(home, "doctor", **installed)["tools"]
    assert Path(paths["purelib"], "socium/skills/run-a-study/SKILL.md").exists()

"""What the manual shows must run: each `$` line, each Python block, and the notebook."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BINARY = Path(os.environ.get("SNUGFIT", ROOT / "target/release/snugfit")).resolve()
ENVIRONMENT = {**os.environ, "SNUGFIT": str(BINARY), "PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}"}


def run(command, folder):
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}: {done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_and_its_links_resolve(page, tmp_path):
    text = page.read_text()
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for command in re.findall(r"^\$ (.*)", text, re.MULTILINE):
        run(["bash", "-o", "pipefail", "-c", command], tmp_path)
    for program in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        run([sys.executable, "-c", program], tmp_path)
    for link in re.findall(r"\]\((?!https:)([^)#]+)", text):
        assert (page.parent / link).exists(), link


def test_the_notebook_runs():
    run(
        [sys.executable, "-m", "nbconvert", "--execute", "--to", "notebook", "--stdout", "compare.ipynb"],
        ROOT / "examples",
    )

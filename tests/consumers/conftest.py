"""Runs the program named by SNUGFIT, and gives each test the models that it needs."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from consumer_models import MODELS, as_hull

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SNUGFIT", ROOT / "target/release/snugfit")).resolve()


@pytest.fixture
def run_with_notes(tmp_path):
    """Runs the program in the test's folder, and returns the finished process."""

    def run(*arguments):
        done = subprocess.run([BINARY, *arguments], cwd=tmp_path, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def run(run_with_notes):
    """The same, for what it prints."""
    return lambda *arguments: run_with_notes(*arguments).stdout


@pytest.fixture(params=MODELS, ids=lambda make: make.__name__)
def model(request, tmp_path):
    return request.param(tmp_path)


@pytest.fixture(params=["sphere", "cylinder", "capsule", "box", "hull"])
def kind(request):
    return request.param


@pytest.fixture
def export(run, model, kind, tmp_path):
    """Fits the model and writes it to a new folder. Returns the file and the report."""

    def export(name):
        path = tmp_path / "out" / name
        report = json.loads(run("fit", *model.arguments, "--shape", kind.replace("hull", "box"), "--json"))
        for fit in (fit for part in report["parts"] for fit in part["fits"] if kind == "hull"):
            fit.update(kind="hull", shapes=[as_hull(box) for box in fit["shapes"]])
        (tmp_path / "report.json").write_text(json.dumps(report))
        run("export", "report.json", "-o", path)
        return path, report

    return export

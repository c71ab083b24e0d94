"""Runs whole processes for the benchmark scripts, and measures them."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

# A child's peak memory starts at its parent's, so a bare interpreter starts it and does the measuring.
LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - began, usage.ru_maxrss, os.waitstatus_to_exitcode(status), file=sys.stderr)
"""
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Failure(Exception):
    """A command that did not succeed, with what it said."""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    output: str


def run(command: Sequence[str], folder: Path | None = None, stdin: Path | None = None) -> Run:
    """One run of `command`, whose first word is a full path."""
    with open(stdin or os.devnull) as source:
        launch = [sys.executable, "-I", "-S", "-c", LAUNCHER, *command]
        done = subprocess.run(launch, cwd=folder, stdin=source, capture_output=True, text=True, check=False)
    *messages, last = done.stderr.splitlines()
    if done.returncode:
        raise Failure(last)
    seconds, peak, status = last.split()
    if status != "0":
        errors = (line for line in reversed(messages) if "error" in line.lower())
        raise Failure(next(errors, f"exit status {status}"))
    return Run(float(seconds), int(peak) * RSS_UNIT, done.stdout)


def best_of(repeats: int, command: Sequence[str], folder: Path | None = None, stdin: Path | None = None) -> Run:
    return min((run(command, folder, stdin) for _ in range(repeats)), key=lambda result: result.seconds)


def parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the options that every script has."""

    def program(name: str) -> str:
        if found := shutil.which(name):
            return os.path.abspath(found)
        raise argparse.ArgumentTypeError(f"`{name}` is not a program; give the path of a release build")

    def count(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("expected at least 1")
        return int(text)

    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    default = os.environ.get("SNUGFIT", "snugfit")
    options.add_argument("--snugfit", type=program, default=default, help="the binary (default: $SNUGFIT, or on PATH)")
    options.add_argument("--repeats", type=count, default=3, help="keep the best of this many runs (default: 3)")
    return options

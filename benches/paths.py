"""Times every feature through the command line and Python, at a base size and at ten times that.

    python benches/paths.py --snugfit target/release/snugfit [--only read sdf] [--large]

A command is timed as a whole process. Python is timed around the call, in a fresh interpreter whose memory counts.
Growth well above 10x is a path that grows faster than its job.
"""

from __future__ import annotations

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import measure
from cases import FEATURES, INPUTS, LARGE, Case

PYTHON = """
from glob import glob
from timeit import repeat
import numpy as np
{setup}
print(min(repeat(lambda: {statement}, number=1, repeat={repeats})))
"""
LINE = "{:<22} {:<7} {:>18} {:>10} {:>10} {:>7} {:>8} {:>8}"


@dataclass(frozen=True)
class Size:
    """A folder of inputs at one multiple of the base size, each made when first needed."""

    folder: Path
    scale: float

    def count(self, name: str) -> int:
        return max(1, round(INPUTS[name][1] * self.scale))

    def make(self, case: Case) -> None:
        self.folder.mkdir(exist_ok=True)
        for name in case.needs:
            if not (self.folder / name).exists():
                INPUTS[name][0](self.folder / name, self.count(name))

    def fill(self, text: str) -> str:
        return text.format(steps=max(1, round(24 * self.scale)), resolution=max(8, round(48 * self.scale ** (1 / 3))))


def time_command(case: Case, size: Size, snugfit: str, repeats: int) -> measure.Run:
    if case.command_setup:
        measure.run([snugfit, *size.fill(case.command_setup).split()], size.folder)
    stdin = size.folder / case.stdin if case.stdin else None
    return measure.best_of(repeats, [snugfit, *size.fill(case.command).split()], size.folder, stdin)


def time_python(case: Case, size: Size, repeats: int) -> measure.Run:
    setup = "import snugfit\n" * uses_package(case) + size.fill(case.python_setup)
    script = PYTHON.format(setup=setup, statement=size.fill(case.python), repeats=repeats)
    done = measure.run([sys.executable, "-c", script], size.folder)
    return measure.Run(float(done.output.split()[-1]), done.peak_bytes, "")


def uses_package(case: Case) -> bool:
    return "snugfit" in case.python + case.python_setup


def has_package(folder: Path) -> bool:
    try:
        measure.run([sys.executable, "-c", "import snugfit"], folder)
    except measure.Failure as failure:
        print(f"skipping Python: {failure}", file=sys.stderr)
        return False
    return True


def line(case: Case, interface: str, sizes: list[Size], snugfit: str, repeats: int) -> str:
    try:
        small, large = (
            time_command(case, size, snugfit, repeats) if interface == "cli" else time_python(case, size, repeats)
            for size in sizes
        )
    except measure.Failure as failure:
        return f"{case.name:<22} {interface:<7} failed: {failure}"
    base = f"{sizes[0].count(case.needs[0]):,} {INPUTS[case.needs[0]][2]}"
    times = [f"{1e3 * run.seconds:.1f}" for run in (small, large)]
    memory = [f"{run.peak_bytes / 1e6:.0f}" for run in (small, large)]
    return LINE.format(case.name, interface, base, *times, f"{large.seconds / small.seconds:.1f}x", *memory)


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiply every size by this (default: 1)")
    parser.add_argument("--large", action="store_true", help="up to 10M points, 5M triangles and 10,000 meshes")
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help="cases whose names hold any of these")
    arguments = parser.parse_args()
    cases = [case for case in (LARGE if arguments.large else FEATURES) if any(t in case.name for t in arguments.only)]
    if not cases:
        parser.error("--only matches no case")
    if not 0 < arguments.scale <= 1000:
        parser.error("--scale must be above 0 and at most 1000")

    with tempfile.TemporaryDirectory(prefix="snugfit-paths-") as folder:
        sizes = [Size(Path(folder, str(factor)), factor * arguments.scale) for factor in (1, 10)]
        with_package = has_package(Path(folder))
        print(LINE.format("case", "through", "base size", "ms", "10x: ms", "growth", "MB", "10x: MB"))
        for case in cases:
            runs_python = case.python and (with_package or not uses_package(case))
            for interface in ["cli"] * bool(case.command) + ["python"] * bool(runs_python):
                for size in sizes:
                    size.make(case)
                print(line(case, interface, sizes, arguments.snugfit, arguments.repeats), flush=True)


if __name__ == "__main__":
    main()

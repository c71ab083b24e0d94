"""Fits every model in a folder on a Dask cluster. Run it again to carry on where it stopped.

    python examples/dask_folder.py MODELS REPORTS [--scheduler tcp://HOST:8786]

Without a scheduler it starts a cluster on this machine. Workers must see both folders.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import snugfit
from dask.distributed import Client, LocalCluster, as_completed

EXTENSIONS = {".obj", ".stl", ".ply", ".glb", ".gltf", ".dae", ".urdf", ".xyz", ".csv", ".npy"}


def fit_one(model: Path, report: Path) -> str | None:
    """Returns the error, if there is one. A report is saved whole or not at all, so one that exists is done."""
    try:
        snugfit.fit(model, shape="capsule").save(report)
    except snugfit.ReadError as error:
        return str(error)
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path)
    parser.add_argument("reports", type=Path)
    parser.add_argument("--scheduler")
    args = parser.parse_args()
    models = sorted(path for path in args.models.resolve().rglob("*") if path.suffix.lower() in EXTENSIONS)
    jobs = [(model, args.reports.resolve() / f"{model.relative_to(args.models.resolve())}.json") for model in models]
    pending = [(model, report) for model, report in jobs if not report.exists()]
    print(f"{len(jobs) - len(pending)} of {len(jobs)} already done")
    # snugfit uses every core itself, so a machine needs only one worker.
    cluster = args.scheduler or LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None)  # type: ignore[no-untyped-call]
    with Client(cluster) as client:  # type: ignore[no-untyped-call]
        futures = [client.submit(fit_one, model, report) for model, report in pending]
        errors = [error for _, error in as_completed(futures, with_results=True) if error]  # type: ignore[no-untyped-call]
    for error in errors:
        print(error)
    return 1 if errors else 0


if __name__ == "__main__":
    raise SystemExit(main())

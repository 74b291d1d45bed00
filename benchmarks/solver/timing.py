"""CPU time at each effort beside the released solver's, by turns on the same tasks.

python -m benchmarks.solver.timing [--tasks arc1-eval] [--every 4] [--released FOLDER]

Each version runs in a process of its own, with one thread, and first compiles its kernels afresh.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from shutil import unpack_archive
from tempfile import TemporaryDirectory

import tyro
from rich.progress import track

from benchmarks.solver.runs import record
from relattice.arc import Task, load_tasks
from relattice.arc.batch.solving import WARM_UP_TASKS
from relattice.arc.tasks.scoring import marks

ROOT = Path(__file__).parents[2]
RELEASE = "439401b"
SERVER = """
import gc, json, sys, time
from relattice.arc import solve

for line in sys.stdin:
    gc.freeze()
    pairs, inputs, effort = json.loads(line)
    start = time.process_time()
    answers = solve(pairs, inputs, effort=effort)
    seconds = time.process_time() - start
    print(json.dumps([seconds, [[a.grid.tolist() for a in each] for each in answers]]), flush=True)
"""


def main(
    tasks: str = "arc1-eval",
    every: int = 4,
    efforts: tuple[str, ...] = ("low", "default", "high"),
    released: Path | None = None,
) -> None:
    """`released` is a checkout of the release. Without it, git makes one."""
    sample = sorted(load_tasks(tasks), key=lambda task: task.id)[::every]
    seconds, solved = defaultdict(float), defaultdict(int)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        roots = {"released": released or _checkout(folder), "now": ROOT}
        servers = {
            name: stack.enter_context(_server(root, folder / name)) for name, root in roots.items()
        }
        first = {
            name: sum(_ask(server, pairs, [], "default")[0] for pairs in WARM_UP_TASKS)
            for name, server in servers.items()
        }
        runs = {"released": (servers["released"], "default")}
        runs |= {effort: (servers["now"], effort) for effort in efforts}
        for task in track(sample, transient=True):
            for name, (server, effort) in runs.items():
                spent, right = _attempt(server, task, effort)
                seconds[name] += spent
                solved[name] += right
    rows = {
        name: {
            "solved": solved[name],
            "cpu_seconds": round(seconds[name] / len(sample), 3),
            "over released": round(seconds[name] / seconds["released"], 3),
        }
        for name in runs
    }
    compiling = {name: round(spent, 1) for name, spent in first.items()}
    record("time", {"set": tasks, "tasks": len(sample), "efforts": rows, "compiling": compiling})


def _checkout(folder: Path) -> Path:
    archive = folder / "released.zip"
    subprocess.run(["git", "archive", "-o", archive, RELEASE, "src"], cwd=ROOT, check=True)
    unpack_archive(archive, folder)
    return folder


def _server(root: Path, cache: Path) -> subprocess.Popen[str]:
    settings = {"PYTHONPATH": str(root / "src"), "NUMBA_CACHE_DIR": str(cache)}
    settings |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(
        [sys.executable, "-c", SERVER], env=os.environ | settings, text=True, **pipes
    )


def _attempt(server: subprocess.Popen[str], task: Task, effort: str) -> tuple[float, bool]:
    inputs = [grid.tolist() for grid in task.test_inputs]
    seconds, grids = _ask(server, task.content()["train"], inputs, effort)
    return seconds, all(marks(task, grids))


def _ask(server: subprocess.Popen[str], *question: object) -> tuple[float, list]:
    print(json.dumps(question), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())


if __name__ == "__main__":
    tyro.cli(main)

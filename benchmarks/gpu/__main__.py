"""Check the Triton kernels on a GPU and time them in bfloat16, within eight minutes.

    PYTHONPATH=src python -m benchmarks.gpu --out DIR
    PYTHONPATH=src python -m benchmarks.gpu --out DIR --tiny    # a rehearsal on the CPU

Carry along src/, benchmarks/, tests/ and pyproject.toml. Nothing is installed or downloaded. The
machine needs about 16 cores, and torch, triton, numpy, einops, jaxtyping, threadpoolctl,
pytest, pytest-xdist and hypothesis. DIR gets checks.log, and gpu.jsonl a line at a time. The exit
status is 0 if every check passed and every kernel was timed and right, however fast.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch

from benchmarks.gpu.contests import CONTESTS, TINY_CONTESTS, Contest
from benchmarks.gpu.worker import Setting, work
from benchmarks.speed.limits import Limits
from benchmarks.speed.record import Machine

FORMAT = 1
# Seconds from the start. Checks and compilers share the machine until the first; then timings
# have it to themselves. The second leaves room for starting and stopping.
WARM_UP_ENDS, TIMING_ENDS = 300, 450
GPU = Setting("cuda", torch.bfloat16, compiled=True, seconds=1.5)
TINY = Setting("cpu", torch.float32, compiled=False, seconds=0.01)
CHECKS = Path(__file__).parents[2] / "tests" / "functional" / "kernels" / "test_values.py"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--tiny", action="store_true", help="tiny sizes, in Triton's interpreter")
    options = parser.parse_args()
    if not options.tiny and not torch.cuda.is_available():
        parser.error("found no CUDA device; --tiny runs without one")
    options.out.mkdir(parents=True, exist_ok=True)
    # Every contest compiles in its own process already.
    os.environ |= {"OMP_NUM_THREADS": "1", "TORCHINDUCTOR_COMPILE_THREADS": "1"}
    os.environ["TRITON_INTERPRET"] = str(int(options.tiny))
    right = True
    with (options.out / "gpu.jsonl").open("w", encoding="utf-8") as results:
        for row in run(options.out, options.tiny):
            print(json.dumps(row), file=results, flush=True)
            print(describe(row), flush=True)
            right &= row.get("right", True)
    return 0 if right else 1


def run(out: Path, tiny: bool) -> Iterator[dict[str, Any]]:
    start = time.monotonic()
    warm_up_ends, timing_ends = start + WARM_UP_ENDS, start + TIMING_ENDS
    setting, contests = (TINY, TINY_CONTESTS) if tiny else (GPU, CONTESTS)
    device = torch.device(setting.device)
    machine, limits = Machine.of(device, setting.dtype), Limits.measure(device, setting.dtype)
    yield {"format": FORMAT, "machine": asdict(machine), "limits": asdict(limits)}

    context, workers = multiprocessing.get_context("spawn"), []
    for contest in contests:
        ours, theirs = context.Pipe()
        process = context.Process(target=work, args=(contest, setting, theirs), daemon=True)
        process.start()
        theirs.close()
        workers.append((contest, process, ours))
    yield check(out / "checks.log", tiny, warm_up_ends)
    for _, process, pipe in workers:
        if not pipe.poll(left_until(warm_up_ends)):
            process.kill()
    for contest, process, pipe in workers:
        yield from take_turn(contest, pipe, timing_ends)
        process.kill()


def check(log: Path, tiny: bool, deadline: float) -> dict[str, Any]:
    """The kernels against the references in float64."""
    choice = ["-k", "saturates"] if tiny else ["-n", "4"]
    command = [sys.executable, "-m", "pytest", "-v", "-o", "addopts=", "-W", "default", *choice]
    with log.open("w", encoding="utf-8") as file:
        try:
            subprocess.run(
                [*command, CHECKS], stdout=file, timeout=left_until(deadline), check=True
            )
        except subprocess.SubprocessError as error:
            return {"case": "checks", "right": False, "failure": str(error)}
    return {"case": "checks", "right": True}


def take_turn(contest: Contest, pipe: Connection, deadline: float) -> Iterator[dict[str, Any]]:
    try:
        pipe.recv()
        pipe.send(None)
        for _ in "inference", "training":
            if not pipe.poll(left_until(deadline)):
                raise TimeoutError
            yield pipe.recv()
    except (EOFError, OSError):
        yield {"case": str(contest.shape), "right": False, "failure": "crashed or ran out of time"}


def left_until(deadline: float) -> float:
    return max(0, deadline - time.monotonic())


def describe(row: dict[str, Any]) -> str:
    if "speedup" not in row:
        return json.dumps(row, ensure_ascii=False)
    verdict = "WRONG" if not row["right"] else "ok" if row["speedup"] >= row["wanted"] else "slow"
    return (
        f"{verdict:5} {row['speedup']:5.2f}× {row['best_alternative']} (wanted {row['wanted']:g}×)"
        f": {row['case']}, {'training' if row['training'] else 'inference'}"
    )


if __name__ == "__main__":
    sys.exit(main())

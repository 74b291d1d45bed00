"""Conditions to time under: AVX2 alone, and other programs on every core."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# Each library chooses its instructions when it is loaded, by a variable of its own.
AVX2_ONLY = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
}
# It ends with the benchmark, however that ends.
SPIN = "import os, sys\nwhile os.getppid() == int(sys.argv[1]): pass"


def restart_with_avx2_only() -> None:
    """Run this same command again in place of this process, unless that has been done."""
    if not AVX2_ONLY.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | AVX2_ONLY)


@contextmanager
def busy_cores() -> Iterator[list[subprocess.Popen]]:
    with ExitStack() as stack:
        command = sys.executable, "-c", SPIN, str(os.getpid())
        others = [
            stack.enter_context(subprocess.Popen(command)) for _ in range(os.cpu_count() or 1)
        ]
        for process in others:
            stack.callback(process.kill)
        yield others

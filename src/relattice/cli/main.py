"""The `relattice` command. A subcommand is imported only when it is called, so help is instant."""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

INTERRUPTED = 130
COMMANDS = {
    "solve": "Find a rule for each ARC task and answer its tests.",
    "score": "Score a submission against the tasks' known answers.",
    "apply": "Apply a saved rule to new grids.",
    "align": "Find the action that turns one picture into another.",
    "classify": "Label pictures from a new domain, given a folder of classes.",
    "run": "Train an experiment's models and compare them.",
    "report": "Print a run's tables and write them to an HTML page.",
}
"""Each is the class of that name in the module of that name."""
RUNTIME_ERRORS = {
    "no locator available": "compiled code needs a folder that can be written: set NUMBA_CACHE_DIR",
    "DefaultCPUAllocator": "out of memory; choose a smaller model or batch",
    "CUDA out of memory": "out of GPU memory; choose a smaller model or batch",
}
"""What to say for errors of numba and torch that are known only by their words."""


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has every letter
    # On its way out, Python would spend a second looking for garbage among torch's objects.
    atexit.register(gc.freeze)
    try:
        return _parse(sys.argv[1:] if arguments is None else list(arguments))()
    except (ValueError, OSError) as error:
        return _fail(str(error), 1)
    except RuntimeError as error:
        for sign, message in RUNTIME_ERRORS.items():
            if sign in str(error):
                return _fail(message, 1)
        raise
    except MemoryError:
        return _fail("out of memory", 1)
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)


def _parse(arguments: list[str]) -> Callable[[], int]:
    chosen = _overview().parse_args(arguments[:1] or ["--help"])
    if chosen.version:
        return _print_version

    from typing import get_args

    import tyro

    from relattice.experiments.harness.outline import ExperimentName

    name, rest = chosen.command, arguments[1:]
    command = getattr(import_module(f"relattice.cli.{name}"), name.title())
    if name == "run" and set(rest) & set(get_args(ExperimentName)):
        return command.parse(rest)
    style = (tyro.conf.FlagCreatePairsOff,)
    return tyro.cli(command, prog=f"relattice {name}", args=rest, config=style)


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="relattice",
        description="Learn rules from few examples: solve ARC tasks, align and classify pictures, "
        "and run InLay's and LatFormer's experiments.",
        epilog="`relattice COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _print_version() -> int:
    from importlib.metadata import version

    print("relattice", version("relattice"))
    return 0


def _fail(message: str, status: int) -> int:
    from relattice.cli.output import complain

    complain(message)
    return status

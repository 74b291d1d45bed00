"""The benchmark runs, and its alternatives compute what the library does."""

import json
import os
import statistics
import sys
from functools import partial

import pytest
import torch

import relattice
from benchmarks.speed import __main__ as command
from benchmarks.speed import limits, machine, measure, random_shapes, sections, tables
from benchmarks.speed.adapting import ShiftedSet
from benchmarks.speed.alignment import GridPair
from benchmarks.speed.attention import AttentionShape, Kind
from benchmarks.speed.cases import LITERAL, OURS, SDPA, Case
from benchmarks.speed.commands import Command
from benchmarks.speed.indirection import IndirectionShape
from benchmarks.speed.layers import Layer
from benchmarks.speed.record import Machine, Record, Row

SMALL = [
    IndirectionShape(3, 5, 12, 2),
    *[AttentionShape(kind, 4, batch=3, dim=8) for kind in Kind],
    Layer(partial(relattice.InLay, 8, 5, heads=2), (2, 5, 8)),
    Layer(partial(relattice.PatchInLay, 2, 16, heads=2), (2, 2, 16, 16)),
    Layer(partial(relattice.ContextNorm, 8), (2, 5, 8)),
    Layer(partial(relattice.LatFormer, (4, 4), vocab=3), (2, 4, 4)),
    Layer(partial(relattice.LatFormer, (4, 4), channels=3), (2, 3, 4, 4)),
    Layer(partial(relattice.LatticeAttention, 8, 2, (4, 4)), (2, 16, 8)),
]


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(measure, "TURN_SECONDS", 0)
    monkeypatch.setattr(measure, "LONG_CALL_SECONDS", 0)
    monkeypatch.setattr(limits, "SECONDS", 0)
    monkeypatch.setitem(limits.MATRIX_SIDE, "cpu", 16)


@pytest.mark.parametrize("shape", SMALL, ids=str)
def test_the_alternatives_give_our_outputs_and_gradients(shape):
    case = shape.case("cpu", torch.float64, compiled=False)
    steps, failures = measure.checked_steps(case, training=True)
    assert len(steps) > 1 and not failures


def test_a_rival_with_another_gradient_is_an_error_and_one_that_cannot_run_is_named():
    x = torch.ones(1024, 256, requires_grad=True)

    def unable():
        raise NotImplementedError("No kernel for this. Try another device.")

    with pytest.raises(ValueError, match="wrong: result 1 differs"):
        measure.measure(Case({OURS: lambda: x * x, "wrong": lambda: x * 1}, [x]), True, 0)
    figures = measure.measure(Case({OURS: lambda: x * x + x, "unable": unable}, [x]), False, 0)
    assert figures["unable"] == measure.Figure(failure="No kernel for this")
    assert figures[OURS].megabytes == 2


@pytest.mark.parametrize("training", [False, True])
def test_the_limit_counts_two_products_forward_and_four_backward(training):
    best = limits.Limits(flops=1e3, convolution_flops=1, bytes_per_second=1e30)
    case = AttentionShape(Kind.SOFT, 10, batch=2, dim=64).case("cpu", torch.float32, compiled=False)
    expected = (6 if training else 2) * 2 * 2 * 100**2 * 64
    assert best.least_milliseconds(case, training) == pytest.approx(expected, rel=0.02)
    assert best.least_milliseconds(SMALL[5].case("cpu", torch.float32, False), training) > 0


def test_a_commands_memory_is_its_own():
    small, large = ((sys.executable, "-c", f"b'x' * {size} * 2**20") for size in (0, 100))
    ours, baseline = Command("", small, large).measure().values()
    assert baseline.megabytes - ours.megabytes == pytest.approx(100, abs=15)


def test_sections_replace_their_own_rows_and_resume(tmp_path, monkeypatch):
    out = tmp_path / "speed.json"
    run = partial(command.main, threads=1, seconds=0, compiled=False, out=out)
    for name, entries in {"indirection": SMALL[:1], "alignment": [GridPair(5)]}.items():
        monkeypatch.setitem(sections.SECTIONS, name, sections.Section("case", entries))
    run(("indirection", "alignment"))
    first = Record.read(out).rows
    assert [row.training for row in first] == [True, False, False]
    assert json.loads(out.read_text("utf-8"))["tables"]["indirection"][-1][0] == "geometric mean"
    assert out.with_suffix(".png").exists()

    monkeypatch.setattr(command, "plot", lambda *_: None)
    monkeypatch.setitem(sections.SECTIONS, "indirection", sections.Section("case", SMALL[:2]))
    run(("indirection",), resume=True)
    assert Record.read(out).rows[:3] == first and len(Record.read(out).rows) == 5
    run(("alignment",))
    assert [row.section for row in Record.read(out).rows] == ["indirection"] * 4 + ["alignment"]
    with pytest.raises(SystemExit, match="holds rows of"):
        run(("alignment",), dtype="float64")


def test_random_sizes_cover_their_ranges_and_follow_the_seed():
    drawn = random_shapes.draw_shapes(seed=1, count=200)
    assert drawn == random_shapes.draw_shapes(1, 200) != random_shapes.draw_shapes(2, 200)
    assert all(shape.dim % shape.heads == 0 < shape.dim for shape in drawn["`indirection`"])
    for axis, (low, high) in random_shapes.ATTENTION_RANGES.items():
        sizes = [getattr(shape, axis) for shape in drawn[Kind.TOKENS.value]]
        assert min(sizes) == low and 0.98 * high <= max(sizes) <= high
        assert statistics.median(sizes) == pytest.approx((low * high) ** 0.5, abs=1)


def test_the_headline_is_the_median_and_the_worst_of_the_shapes():
    def row(training, literal, sdpa):
        times = {OURS: 2, LITERAL: literal, SDPA: sdpa}
        return Row("op", "", training, {name: measure.Figure(t) for name, t in times.items()})

    rows = [row(True, 4, 1), row(True, 18, 6), row(True, 8, 10), row(False, 14, 12)]
    _, line = random_shapes.summary(rows)
    assert line == ["op", "3", "4.0 / 7.0", "2.0 / 7.0", "3.0 / 6.0", "0.50 / 6.0"]


def test_the_random_shapes_are_timed_and_stored(tmp_path, monkeypatch):
    for ranges in random_shapes.RANGES.values():
        for axis in ranges:
            monkeypatch.setitem(ranges, axis, (1, 2) if axis == "heads" else (3, 5))
    monkeypatch.setattr(machine, "SPIN", "")
    random_shapes.main(seed=3, shapes=1, seconds=0, threads=1, out=tmp_path / "out.json")
    stored = json.loads((tmp_path / "out.json").read_text("utf-8"))
    assert len(stored["rows"]) == 16 and len(stored["table"]) == 9
    assert stored["table"][-1][0] == "tokens, near 30×30, busy machine"
    recorded = dict(zip(*stored["tables"]["machine"], strict=True))
    assert (recorded["seed"], recorded["clock"]) == (3, "CPU time")
    assert recorded["instructions"] == torch.backends.cpu.get_cpu_capability()


def test_each_core_is_kept_busy_until_the_block_ends():
    with machine.busy_cores() as others:
        assert [process.poll() for process in others] == [None] * os.cpu_count()
    assert all(process.returncode for process in others)


def test_forcing_avx2_restarts_the_command_once(monkeypatch):
    started = []
    monkeypatch.setattr(os, "environ", {"ATEN_CPU_CAPABILITY": "avx512", "KEPT": "1"})
    monkeypatch.setattr(os, "execve", lambda *call: started.append(call))
    machine.restart_with_avx2_only()
    ((_, arguments, settings),) = started
    assert arguments == sys.orig_argv
    assert (settings["ATEN_CPU_CAPABILITY"], settings["KEPT"]) == ("avx2", "1")
    monkeypatch.setattr(os, "environ", settings)
    machine.restart_with_avx2_only()
    assert len(started) == 1


def test_a_command_finds_its_inputs_and_only_its_second_run_finds_a_cache():
    note = "[ -d $RELATTICE_DATA ] && echo warm || echo cold; mkdir -p $RELATTICE_DATA"
    seen = []

    def prepare(folder):
        seen.append((folder / "log").open("w+", encoding="utf-8"))

    Command("", ("sh", "-c", f"({note}) >> log"), None, 1, prepare, again=True).measure()
    with seen[0] as log:
        assert log.read().split() == ["cold", "warm"]


def test_every_loss_is_listed_with_who_wins():
    def row(case, training, literal, sdpa):
        figures = {OURS: 2, LITERAL: literal, SDPA: sdpa}
        return Row(
            "attention", case, training, {n: measure.Figure(t) for n, t in figures.items()}, 1
        )

    rows = [
        row("a", True, 4, 3),
        row("a", False, 1, 5),
        row("b", True, 3, 4),
        row("b", False, 4, 3),
    ]
    record = Record(Machine.of(torch.device("cpu"), torch.float32), limits.Limits(1, 1, 1), rows)
    assert tables.tables(record)["slower"][1:] == [["a", "SDPA / literal", "1.5 / 0.50"]]


def test_all_ways_to_adapt_label_the_shifted_set():
    rivals = ShiftedSet(70).case("cpu", torch.float32).rivals
    assert all(rival().shape == (70, 7) for rival in rivals.values())
    assert (rivals[OURS]().argmax(1) == torch.arange(70) % 7).float().mean() > 0.7

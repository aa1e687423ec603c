"""Writes the results as Markdown."""

import os
from collections.abc import Callable
from importlib.metadata import version
from statistics import geometric_mean

from . import go_rival
from .cases import measures_overhead
from .eyrie import STRICT
from .peers import ONNXRUNTIME
from .process import processor
from .timing import Entry, Plan, Results

Column = list[float | None]  # one value for each case; None where an engine failed

MIB = 1 << 20


def column(results: Results, engine: str, figure: Callable[[Entry], float | None]) -> Column:
    return [figure(entries[engine]) if engine in entries else None for entries in results.cases.values()]


def ratios(above: Column, below: Column) -> Column:
    return [a / b if a and b else None for a, b in zip(above, below, strict=True)]


def mean(results: Results, values: Column) -> float | None:
    """A mean is given only if no case is missing from it."""
    counted = [value for name, value in zip(results.cases, values, strict=True) if not measures_overhead(name)]
    known = [value for value in counted if value is not None]
    return geometric_mean(known) if known and known == counted else None


def number(value: float | None) -> str:
    if value is None:
        return "n/a"
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def table(title: str, results: Results, columns: dict[str, Column], *footer: str) -> str:
    names = [name + " †" * measures_overhead(name) for name in results.cases]
    lines = [row(name, *map(number, values)) for name, *values in zip(names, *columns.values(), strict=True)]
    return "\n".join([title, "", row("Case", *columns), "|---|" + "--:|" * len(columns), *lines, *footer])


def on(threads: int) -> str:
    return f"{threads} thread{'s' * (threads > 1)}"


def milliseconds(results: Results, engine: str, threads: int) -> Column:
    return column(results, engine, lambda entry: entry.samples[threads].median_seconds * 1e3)


def speed(results: Results, engine: str, threads: int) -> Column:
    """Returns how many times faster one of Eyrie's entries is than the fastest peer of each case."""
    peers = [milliseconds(results, peer, threads) for peer in results.engines[1:] if peer != STRICT]
    fastest: Column = [min(filter(None, times), default=None) for times in zip(*peers, strict=True)]
    return ratios(fastest, milliseconds(results, engine, threads))


def run_times(results: Results, threads: int) -> str:
    times = {engine: milliseconds(results, engine, threads) for engine in results.engines}
    speeds = {"Speed": speed(results, results.engines[0], threads)}
    if STRICT in times:
        speeds["Strict speed"] = speed(results, STRICT, threads)
    means = [f"**{number(mean(results, values))}**" for values in speeds.values()]
    footer = row("Geometric mean, without †", *[""] * len(times), *means)
    return table(f"## Median ms on {on(threads)}, and speed over the fastest peer", results, times | speeds, footer)


def compile_times(results: Results) -> str:
    times = {e: column(results, e, lambda entry: entry.build.seconds if entry.build else None) for e in results.engines}
    ours, *peers = results.engines
    compilers = [peer for peer in peers if peer != STRICT and any(times[peer])]
    speeds = {f"Speed over {peer}": ratios(times[peer], times[ours]) for peer in compilers}
    return table("## Seconds to compile", results, {e: times[e] for e in (ours, *compilers)} | speeds)


def first_answers(results: Results, threads: int) -> str:
    pair = ours, theirs = results.engines[0], ONNXRUNTIME.name
    first = {e: column(results, e, lambda entry: entry.samples[threads].first_seconds * 1e3) for e in pair}
    peak = {e: column(results, e, lambda entry: entry.samples[threads].peak_bytes / MIB) for e in pair}
    size = column(results, ours, lambda entry: entry.build.module_bytes / MIB if entry.build else None)
    title = (
        "## First answer and peak memory\n\n"
        f"{ours}'s figures are of a whole process that starts from a module. {theirs}'s are of loading the model\n"
        "and running it once, in a Python process that has already started and imported it."
    )
    columns = {
        **{f"{e}, ms": first[e] for e in pair},
        "Times sooner": ratios(first[theirs], first[ours]),
        **{f"{e}, MiB": peak[e] for e in pair},
        "Module, MiB": size,
        "Peak over module": ratios(peak[ours], size),
    }
    return table(title, results, columns)


def errors(results: Results) -> str:
    others = [engine for engine in results.engines if engine != ONNXRUNTIME.name]
    columns = {engine: column(results, engine, lambda entry: entry.error * 1e6) for engine in others}
    return table("## Relative L2 distance by each case's rule, in millionths", results, columns)


def setting(results: Results, plan: Plan) -> str:
    versions = [f"{name} {version(name)}" for name in ("onnxruntime", "openvino", "iree-base-compiler")]
    if go_rival.NAME in results.engines:
        versions += go_rival.versions()
    machine = f"{processor()}, {len(os.sched_getaffinity(0))} CPUs"
    return f"{machine}; {', '.join(versions)}. Best of {plan.rounds} turns of {plan.seconds} s each."


def render(results: Results, plan: Plan) -> str:
    return "\n\n".join(
        [
            setting(results, plan),
            *(run_times(results, threads) for threads in plan.threads),
            compile_times(results),
            first_answers(results, max(plan.threads)),
            errors(results),
        ]
    )

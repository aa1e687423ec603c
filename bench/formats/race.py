"""Checks cases in other formats against their frameworks, and times them beside those, IREE and their ONNX twins."""

import sys
from dataclasses import replace
from itertools import product

from .. import report
from ..agreement import Judge
from ..cases import Case
from ..engine import Engine
from ..eyrie import Eyrie
from ..iree import Iree
from ..process import EngineError
from ..timing import Entry, Plan, Results
from . import jax_export, litert, turbine
from .export import TWIN, Export

EXPORTS = {
    export.name: export
    for exporter in [
        jax_export,
        turbine,
        litert,
    ]
    for export in exporter.EXPORTS
}

FROM_ONNX, FRAMEWORK = "Eyrie from ONNX", "Framework"


def check(eyrie: Eyrie, names: list[str]) -> list[str]:
    """Prints a table of distances as it goes, and returns the faults."""
    faults = []
    print("| Case | Distance | Limit |\n|---|--:|--:|")
    for name in names:
        try:
            case = EXPORTS[name].fetch()
            judge = EXPORTS[name].judge(case)
            eyrie.build(case)
            print(f"| {name} | {judge(eyrie.run(case.inputs)[1]):.2e} | {judge.limit:.2e} |", flush=True)
        except EngineError as error:
            print(f"| {name} | failed | |", flush=True)
            faults.append(f"{name}: {error}")
    return faults


def rivals(export: Export, case: Case, eyrie: Eyrie, irees: list[Iree]) -> dict[str, tuple[Engine, Case]]:
    """Returns each column's engine, and the case as that engine takes it."""
    found: dict[str, tuple[Engine, Case]] = {eyrie.name: (eyrie, case), FRAMEWORK: (export.framework, case)}
    if export.twin:
        found[FROM_ONNX] = replace(eyrie, name=FROM_ONNX), replace(case, model=case.model.with_name(TWIN))
    return found | {iree.name: (iree, case) for iree in irees if export.iree_reads}


def race_case(results: Results, name: str, judge: Judge, columns: dict[str, tuple[Engine, Case]], plan: Plan) -> None:
    entries = results.cases[name] = {column: Entry() for column in columns}
    turns = [None, *(threads for _ in range(plan.rounds) for threads in plan.threads)]
    for threads, (column, (engine, case)) in product(turns, columns.items()):
        try:
            if column in entries and threads is None:
                entries[column].build = engine.build(case)
            elif column in entries and threads is not None:
                sample, outputs = engine.measure(case, threads, plan.seconds)
                entries[column].add(threads, sample, 0.0 if column in (FROM_ONNX, FRAMEWORK) else judge(outputs))
        except EngineError as error:
            del entries[column]
            if isinstance(engine, Iree):
                print(f"refused: {name}: {column}: {error!s:.300}", file=sys.stderr)
            else:
                results.faults.append(f"{name}: {column}: {error}")


def run_times(results: Results, threads: int) -> str:
    times = {engine: report.milliseconds(results, engine, threads) for engine in results.engines}
    ours, *others = results.engines
    speeds = {f"Speed over {other}": report.ratios(times[other], times[ours]) for other in others}
    return report.table(f"## Median ms on {report.on(threads)}", results, times | speeds)


def race(eyrie: Eyrie, irees: list[Iree], names: list[str], plan: Plan) -> list[str]:
    """Prints the tables, and returns the faults."""
    results = Results([eyrie.name, FROM_ONNX, FRAMEWORK, *(iree.name for iree in irees)])
    for name in names:
        export = EXPORTS[name]
        case = export.fetch()
        print(f"timing {name}", file=sys.stderr)
        race_case(results, name, export.judge(case), rivals(export, case, eyrie, irees), plan)
    print(*(run_times(results, threads) for threads in plan.threads), report.compile_times(results), sep="\n\n")
    return results.faults

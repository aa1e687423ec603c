"""Times Eyrie beside its peers on real models, and fails unless every result agrees with ONNX Runtime's.

Tables go to the standard output, in Markdown. Models are kept in $EYRIE_CASES, or ~/.cache/eyrie-cases.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from . import cases, chart, check, guides, peers, report, timing
from .engine import Engine
from .eyrie import Eyrie
from .formats import race as formats
from .go_rival import Gomlx
from .iree import FLAG_SETS, Iree
from .sweep import cliffs, race
from .sweep.families import FAMILIES
from .sweep.run import Sweep


def counts(text: str) -> list[int]:
    values = [int(word) for word in text.split(",")]
    if min(values) < 1:
        raise ValueError(text)
    return values


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="a name or a glob (default: the speed cases)")
    group = parser.add_mutually_exclusive_group()
    for name, models in (("wide", cases.WIDE), ("unseen", cases.UNSEEN)):
        text = f"choose among the {name} cases; the default is all of them"
        group.add_argument(f"--{name}", dest="group", action="store_const", const=models, help=text)
    text = "choose among the cases in other formats, which are held to their own frameworks"
    group.add_argument("--formats", dest="group", action="store_const", const=formats.EXPORTS, help=text)
    parser.add_argument("--list", action="store_true", help="only print the names of the chosen cases")
    target = parser.add_mutually_exclusive_group()
    target.add_argument("--cpu-features", default="host", help="the processor that Eyrie compiles for (default: host)")
    target.add_argument("--target", help="another target, such as vmvx")
    precisions = ["model", "strict", "bf16"]
    parser.add_argument("--precision", choices=precisions, default="model", help="Eyrie's; bf16 is OpenVINO's too")

    timed = parser.add_argument_group("timing")
    cores = sorted({1, len(os.sched_getaffinity(0))})
    timed.add_argument("--threads", type=counts, default=cores, metavar="N,N", help="default: one, and all")
    timed.add_argument("--rounds", type=int, default=3, help="turns that each engine gets (default: 3)")
    timed.add_argument("--seconds", type=float, default=1.5, help="length of a turn (default: 1.5)")
    timed.add_argument("--iree", choices=[*FLAG_SETS, "all"], help="add IREE with these flags; it compiles slowly")
    timed.add_argument("--gomlx", action="store_true", help="add onnx-gomlx, with its pure-Go back end")
    timed.add_argument("--strict", action="store_true", help="add Eyrie with --precision=strict")
    timed.add_argument("--chart", type=Path, metavar="FILE", help="also draw the speeds, as SVG")

    checked = parser.add_argument_group("checking")
    checked.add_argument("--check", action="store_true", help="time nothing, and also try many shapes, and streams")
    text = "run the code in docs/exporting.md instead; the default is all of it"
    checked.add_argument("--guides", nargs="*", choices=list(guides.sections()), help=text)
    checked.add_argument("--emulate", choices=["avx512", "arm64"], help="with --check: use .ci/avx512, or qemu")

    swept = parser.add_argument_group("sweeping")
    sweeps = [*FAMILIES, cliffs.NAME]
    swept.add_argument("--sweep", nargs="*", choices=sweeps, help="time small models of random shapes instead")
    swept.add_argument("--count", type=int, default=200, help="cases of each family (default: 200)")
    swept.add_argument("--seed", type=int, default=1, help="chooses the cases (default: 1)")
    swept.add_argument("--keep", type=Path, metavar="DIR", help="save the worst cases, and any that fail")

    args = parser.parse_args()
    more_peers = args.iree or args.gomlx
    if args.sweep is not None and (args.cases or args.group or args.check or more_peers or args.precision != "model"):
        parser.error("--sweep makes its own cases, and times them beside ONNX Runtime alone, in their own precision")
    if args.group is formats.EXPORTS and (args.gomlx or args.strict or args.chart or args.precision == "bf16"):
        parser.error("--formats goes with none of --gomlx, --strict, --chart and --precision=bf16")
    try:
        args.cases = cases.choose(args.cases, args.group)
    except LookupError as error:
        parser.error(f"no case matches {error}; --list names them")
    if args.emulate and not args.check:
        parser.error("--emulate needs --check: an emulator's times mean nothing")
    if args.rounds < 1 or args.seconds <= 0 or args.count < 1:
        parser.error("--rounds, --seconds and --count must be positive")
    return args


def sweep(args: argparse.Namespace, eyrie: Eyrie) -> list[str]:
    eyrie.install("./bench/stopwatch")
    stopwatch = [*eyrie.program("stopwatch"), args.target or "", "" if args.target else args.cpu_features]
    faults = []
    for threads in args.threads:
        with race.track(stopwatch, eyrie.folder, threads) as track:
            if families := [name for name in args.sweep or FAMILIES if name in FAMILIES]:
                faults += Sweep(families, args.count, args.seed, args.keep).run(track)
            if not args.sweep or cliffs.NAME in args.sweep:
                faults += cliffs.run(track)
    return faults


def irees(args: argparse.Namespace, eyrie: Eyrie) -> list[Iree]:
    return [Iree(eyrie.folder, name) for name in FLAG_SETS if args.iree in (name, "all")]


def engines(args: argparse.Namespace, eyrie: Eyrie) -> list[Engine]:
    chosen: list[Engine] = [eyrie, peers.ONNXRUNTIME]
    if not any(name in cases.WIDE for name in args.cases):
        chosen.append(peers.openvino(args.precision == "bf16", only_avx2=args.cpu_features == "avx2"))
    chosen += irees(args, eyrie)
    if args.gomlx:
        gomlx = Gomlx(eyrie.folder)
        gomlx.install()
        chosen.append(gomlx)
    return [*chosen, eyrie.strict()] if args.strict else chosen


def run_formats(args: argparse.Namespace, eyrie: Eyrie) -> list[str]:
    eyrie.install("./cmd/eyrie")
    if args.check:
        return formats.check(eyrie, args.cases)
    return formats.race(eyrie, irees(args, eyrie), args.cases, timing.Plan(args.threads, args.rounds, args.seconds))


def run_cases(args: argparse.Namespace, eyrie: Eyrie) -> list[str]:
    if args.guides is not None:
        eyrie.install("./cmd/eyrie")
        return guides.run(eyrie.folder, args.guides)
    if args.group is formats.EXPORTS:
        return run_formats(args, eyrie)
    chosen = cases.fetch_all(args.cases)
    eyrie.install("./cmd/eyrie", "./bench/serve")
    bf16 = args.precision == "bf16"
    if args.check:
        return check.check(eyrie, chosen, bf16)
    plan = timing.Plan(args.threads, args.rounds, args.seconds)
    results = timing.race(engines(args, eyrie), chosen, plan, bf16)
    print(report.render(results, plan))
    if args.chart:
        chart.draw(results, plan.threads).write(args.chart, encoding="utf-8")
    return results.faults


def main() -> int:
    args = parse_arguments()
    if args.list:
        print(*args.cases, sep="\n")
        return 0
    with tempfile.TemporaryDirectory() as folder:
        flag = f"--target={args.target}" if args.target else f"--cpu-features={args.cpu_features}"
        eyrie = Eyrie(Path(folder), [flag, f"--precision={args.precision}"], args.emulate)
        faults = run_cases(args, eyrie) if args.sweep is None else sweep(args, eyrie)
    for fault in faults:
        print(f"FAIL {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

"""Times Eyrie beside its peers on real models, and fails unless every result agrees with ONNX Runtime's.

Tables go to the standard output, in Markdown. Models are kept in $EYRIE_CASES, or ~/.cache/eyrie-cases.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from . import cases, check, peers, report, timing
from .eyrie import Eyrie
from .iree import FLAG_SETS


def counts(text: str) -> list[int]:
    values = [int(word) for word in text.split(",")]
    if min(values) < 1:
        raise ValueError(text)
    return values


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="a name or a glob (default: the speed cases)")
    parser.add_argument("--wide", action="store_true", help="choose among the wide cases; the default is all of them")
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

    checked = parser.add_argument_group("checking")
    checked.add_argument("--check", action="store_true", help="time nothing, and also try many shapes, and streams")
    checked.add_argument("--emulate", choices=["avx512", "arm64"], help="with --check: use .ci/avx512, or qemu")

    args = parser.parse_args()
    try:
        args.cases = cases.choose(args.cases, args.wide)
    except LookupError as error:
        parser.error(f"no case matches {error}; --list names them")
    if args.emulate and not args.check:
        parser.error("--emulate needs --check: an emulator's times mean nothing")
    if args.rounds < 1 or args.seconds <= 0:
        parser.error("--rounds and --seconds must be positive")
    return args


def main() -> int:
    args = parse_arguments()
    if args.list:
        print(*args.cases, sep="\n")
        return 0
    chosen = [cases.fetch(name) for name in args.cases]
    with tempfile.TemporaryDirectory() as folder:
        flag = f"--target={args.target}" if args.target else f"--cpu-features={args.cpu_features}"
        eyrie = Eyrie(Path(folder), [flag, f"--precision={args.precision}"], args.emulate)
        bf16 = args.precision == "bf16"
        eyrie.install()
        if args.check:
            faults = check.check(eyrie, chosen, bf16)
        else:
            plan = timing.Plan(args.threads, args.rounds, args.seconds)
            wide = any(name in cases.WIDE for name in args.cases)
            openvino = [] if wide else [peers.openvino(bf16, only_avx2=args.cpu_features == "avx2")]
            results = timing.race(timing.engines(eyrie, openvino, args.iree), chosen, plan, bf16)
            print(report.render(results, plan))
            faults = results.faults
    for fault in faults:
        print(f"FAIL {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

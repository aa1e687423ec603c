"""Exports the expressions of cases.txt, and writes the programs with PyTorch's answers to exported.mlir.gz.

Run it with the packages of bench/requirements.txt. Given the titles of some groups, it keeps the others as they are.
"""

import gzip
import sys
import warnings
from pathlib import Path

import torch
from iree.turbine import aot
from torch.utils._pytree import tree_leaves

HERE = Path(__file__).parent
STORE = HERE / "exported.mlir.gz"
SEPARATOR = "// -----\n"
TYPES = {"float": "f", "bfloat": "bf", "uint": "u", "int": "i"}


def inputs(n: int) -> dict[str, torch.Tensor]:
    """In a dynamic group, the axes of size n may have any size."""
    torch.manual_seed(n)
    shapes = {"x": (n, 4), "y": (n, 4), "v": (4,), "w": (5, 4), "s": (), "t": (2, n, 4), "im": (1, 2, n + 4, 5)}
    shapes |= {"q": (2, 2, n, 4), "vol": (1, 2, 3, 4, 3)}
    floats = {name: (torch.randn(shape) * 64).round() / 64 for name, shape in shapes.items()}
    special = torch.tensor([float("nan"), float("inf"), -float("inf"), -0.0, 1.5, -2.5])
    ints = {"i": torch.randint(-9, 10, (n, 4)), "j": torch.randint(0, 3, (n, 4)), "k": torch.tensor([2, 0])}
    return floats | ints | {"p": floats["x"].abs() + 0.25, "m": floats["y"] > 0, "odd": special}


def weight(*shape: int) -> torch.Tensor:
    return torch.arange(torch.Size(shape).numel()).remainder(7).sub(3).div(8).view(shape)


class Group(torch.nn.Module):
    def __init__(self, lines: list[str]) -> None:
        super().__init__()
        self.lines = lines
        self.names = [name for name in inputs(3) if any(name in compile(e, "", "eval").co_names for e in lines)]
        torch.manual_seed(1)
        self.gru = torch.nn.GRU(4, 3, num_layers=2, bidirectional=True, batch_first=True)
        self.lstm = torch.nn.LSTM(4, 3, num_layers=2, bidirectional=True)
        self.rnn = torch.nn.RNN(4, 3, bias=False, nonlinearity="relu")

    def results(self, *args: torch.Tensor) -> list[tuple[str, torch.Tensor]]:
        scope = {"T": torch, "F": torch.nn.functional, "A": torch.ops.aten, "W": weight, "self": self}
        scope |= zip(self.names, args, strict=True)
        return [(line, leaf) for line in self.lines for leaf in tree_leaves(eval(line, scope))]

    def forward(self, *args: torch.Tensor) -> list[torch.Tensor]:
        return [leaf for _, leaf in self.results(*args)]

    def arguments(self, n: int) -> tuple[torch.Tensor, ...]:
        return tuple(inputs(n)[name] for name in self.names)


def literal(x: torch.Tensor) -> str:
    dtype = str(x.dtype).removeprefix("torch.")
    kind = dtype.rstrip("0123456789")
    form = ".7g" if x.is_floating_point() else "d"
    elements = " ".join(format(e, form) for e in x.flatten().tolist())
    return "".join(f"{size}x" for size in x.shape) + dtype.replace(kind, TYPES.get(kind, kind)) + "=" + elements


def export(title: str, lines: list[str]) -> str:
    """A title with "core" has the core ATen operators, and one with "whole" is spared iree-turbine's decompositions."""
    group, dynamic = Group(lines).eval().requires_grad_(False), "dynamic" in title
    example, args = group.arguments(3), group.arguments(6 if dynamic else 3)
    free = [
        {axis: torch.export.Dim.DYNAMIC for axis, size in enumerate(a.shape) if size != b.shape[axis]}
        for a, b in zip(example, args, strict=True)
    ]
    program = torch.export.export(group, example, dynamic_shapes={"args": tuple(free)} if dynamic else None)
    if plain := "core" in title or "whole" in title:
        program = program.run_decompositions(None if "core" in title else {})
    with aot.extend_aot_decompositions(from_current=not plain):
        bound = dynamic and "unbound" not in title  # iree-turbine cannot write a size that is a quotient
        text = str(aot.export(program, import_symbolic_shape_expressions=bound).mlir_module)
    notes = [f"group {title}", *(f"input {literal(x)}" for x in args)]
    notes += [f"output {literal(x)} from {line}" for line, x in group.results(*args)]
    return "".join(f"// {note}\n" for note in notes) + text + "\n"


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    old = gzip.decompress(STORE.read_bytes()).decode().split(SEPARATOR) if STORE.exists() else []
    programs = {text.partition("\n")[0].removeprefix("// group "): text for text in old}
    titles = []
    for block in (HERE / "cases.txt").read_text().strip().split("\n\n"):
        heading, *rows = block.splitlines()
        name, _, variants = heading.partition(": ")
        for title in (f"{name}, {variant}" for variant in variants.split(", ")):
            titles.append(title)
            if title not in programs or name in sys.argv[1:] or not sys.argv[1:]:
                try:
                    programs[title] = export(title, [line for row in rows for line in row.split("; ")])
                except Exception as error:
                    print(f"FAIL {title}: {error!r:.900}", file=sys.stderr)
                    programs.pop(title, None)
    STORE.write_bytes(gzip.compress(SEPARATOR.join(programs[t] for t in titles if t in programs).encode(), mtime=0))
    sys.exit(any(title not in programs for title in titles))


if __name__ == "__main__":
    main()

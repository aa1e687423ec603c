"""The families of cases. Each function fills a draft with one."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from .draft import FEWEST, MOST, Draft

LEAST_WORK, MOST_WORK = 1 << 13, 1 << 26  # multiply-adds


def fits(work: int, *shapes: list[int]) -> bool:
    return LEAST_WORK <= work <= MOST_WORK and all(0 < math.prod(shape) <= MOST for shape in shapes)


def matmul(d: Draft) -> None:
    while True:
        batch = [d.size(1, 16) for _ in range(d.choice([0, 0, 1, 2]))]
        m, k, n = (d.size(1, 2048) for _ in range(3))
        if fits(math.prod([*batch, m, k, n]), [*batch, m, k], [*batch, k, n], [*batch, m, n]):
            break
    constant, names = d.chance(0.5), d.names(len(batch) + 3)
    *batch_names, m_name, k_name, n_name = [*names[:-2], "", ""] if constant else names
    if not batch and d.chance(0.5):
        steps = [d.choice([1, 1, -1]), d.choice([1, -1])]  # -1 transposes
        a = d.operand(d.floats([m, k][:: steps[0]]), [m_name, k_name][:: steps[0]])
        b = d.operand(d.floats([k, n][:: steps[1]]), [k_name, n_name][:: steps[1]], constant)
        bias = d.operand(d.floats([n]), [n_name], constant)
        d.node("Gemm", a, b, bias, transA=int(steps[0] < 0), transB=int(steps[1] < 0))
        return
    a = d.operand(d.floats([*batch, m, k]), [*batch_names, m_name, k_name])
    if constant or d.chance(0.25):
        batch, batch_names = [], []
    d.node("MatMul", a, d.operand(d.floats([*batch, k, n]), [*batch_names, k_name, n_name], constant))


def convolution(depthwise: bool, d: Draft) -> None:
    rank = d.choice([1, 2, 2])
    window = [d.choice([3, 3, 3, 5, 7] if depthwise else [1, 1, 3, 3, 3, 2, 5, 7])] * rank
    if d.chance(0.2):
        window[-1] = d.size(2, 31 if rank == 1 else 9)
    stride, dilation = d.choice([1, 1, 1, 1, 2, 2, 3]), d.choice([1, 1, 1, 1, 1, 2, 4])
    reach = [(w - 1) * dilation for w in window]
    pads = [r // 2 for r in reach] if d.chance(0.7) else [0] * rank
    while True:
        if depthwise:
            groups, ins, outs = d.size(2, 1024), 1, d.choice([1] * 9 + [2])
        else:
            groups, ins, outs = d.choice([1] * 9 + [2, 4, 8]), d.size(1, 512), d.size(1, 512)
        batch, space = d.choice([1, 1, 1, 2, 3, 8]), [d.size(4, 8192 if rank == 1 else 224) for _ in range(rank)]
        result = [max((s + 2 * p - r - 1) // stride + 1, 0) for s, p, r in zip(space, pads, reach, strict=True)]
        x, w, y = [batch, groups * ins, *space], [groups * outs, ins, *window], [batch, groups * outs, *result]
        if fits(math.prod([*y, ins, *window]), x, w, y):
            break
    constant, names = d.chance(0.85), d.names(rank + 1)
    operands = [d.operand(d.floats(x), [names[0], "", *names[1:]]), d.operand(d.floats(w), (), constant)]
    if d.chance(0.7):
        operands.append(d.operand(d.floats(w[:1]), (), constant))
    y0 = d.node("Conv", *operands, strides=[stride] * rank, dilations=[dilation] * rank, pads=pads * 2, group=groups)
    if d.chance(0.3):
        d.node("Relu", y0)


def reduction(d: Draft) -> None:
    shape = d.shape(1, 4)
    op = d.choice(
        ["ReduceSum", "ReduceSum", "ReduceMean", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceL2", "ArgMax"]
    )
    # Away from zero, a sum's rounding is small beside the sum.
    x = d.operand(d.floats(shape) + 1, d.names(len(shape)))
    if op == "ArgMax":
        d.node(op, x, axis=d.randrange(len(shape)))
        return
    axes = sorted(d.sample(range(len(shape)), d.randint(1, max(len(shape) - 1, 1))))
    d.node(op, x, d.constant(np.array(axes)), keepdims=d.randrange(2))
    d.words.append(f"axes={axes}".replace(" ", ""))


def softmax(d: Draft) -> None:
    shape = d.shape(1, 4)
    axis = len(shape) - 1 if d.chance(0.5) else d.randrange(len(shape))
    d.node(d.choice(["Softmax"] * 3 + ["LogSoftmax"]), d.operand(d.floats(shape), d.names(len(shape))), axis=axis)


def transpose(d: Draft) -> None:
    shape = d.shape(2, 5)
    order = list(range(len(shape)))
    while order == sorted(order):
        d.shuffle(order)
    values = (d.floats(shape) * 100).astype(np.int64).astype(d.choice(["float32"] * 7 + ["uint8", "float16", "int64"]))
    d.node("Transpose", d.operand(values, d.names(len(shape))), perm=order)


def gather(d: Draft) -> None:
    op = d.choice(["Gather", "Gather", "Gather", "GatherElements", "GatherND"])
    while True:
        shape = d.shape(1, 4)
        axis, some = d.randrange(len(shape)), [d.size(1, 1024) for _ in range(d.choice([1, 1, 2]))]
        if op == "Gather":
            picks, result, bounds = some, [*shape[:axis], *some, *shape[axis + 1 :]], [shape[axis]]
        elif op == "GatherElements":
            picks = result = [*shape[:axis], some[0], *shape[axis + 1 :]]
            bounds = [shape[axis]]
        else:
            picks, result, bounds = [*some, axis + 1], [*some, *shape[axis + 1 :]], shape[: axis + 1]
        if FEWEST <= math.prod(result) <= MOST:
            break
    kind = np.int32 if op != "GatherND" and d.chance(0.25) else np.int64
    indices = np.random.default_rng(d.getrandbits(32)).integers(0, bounds, picks, kind)
    constant, names = d.choice(["", "", "data", "indices"]), d.names(len(shape))
    if op == "GatherElements":
        names = [""] * len(shape) if constant else names
        pick_names = [*names[:axis], "picks", *names[axis + 1 :]]
    else:
        pick_names = ["picks"] + [""] * (len(picks) - 1)
    data = d.operand(d.floats(shape), names, constant == "data")
    d.node(
        op, data, d.operand(indices, pick_names, constant == "indices"), **({} if op == "GatherND" else {"axis": axis})
    )


UNARY = ["Relu", "Sigmoid", "Tanh", "Erf", "Gelu", "Abs", "Neg", "LeakyRelu", "HardSwish", "Softplus", "Sin"]
BINARY = ["Add", "Add", "Sub", "Mul", "Mul", "Div", "Max", "Min", "Where"]


def elementwise(d: Draft) -> None:
    shape = d.shape(1, 4)
    names = d.names(len(shape))
    x = d.operand(d.floats(shape), names)
    for _ in range(d.size(1, 6)):
        if d.chance(0.1):  # these need an operand in range
            x = d.node(d.choice(["Exp", "Log", "Sqrt"]), d.node("Sigmoid", x))
        elif d.chance(0.4):
            x = d.node(d.choice(UNARY), x)
        else:
            op, share = d.choice(BINARY), d.choice([0, 0.5, 0.5, 1])
            kept = [(size, name) if d.chance(share) else (1, "") for size, name in zip(shape, names, strict=True)]
            sizes, kept_names = zip(*kept, strict=True)
            values = np.abs(d.floats(sizes)) + 1 if op == "Div" else d.floats(sizes)
            y = d.operand(values, kept_names, not (d.dynamic and any(kept_names)) and d.chance(0.5))
            x = d.node(op, d.node("Less", x, y), x, y) if op == "Where" else d.node(op, x, y)


FAMILIES: dict[str, Callable[[Draft], None]] = {
    "matmul": matmul,
    "convolution": partial(convolution, False),
    "depthwise": partial(convolution, True),
    "reduction": reduction,
    "softmax": softmax,
    "transpose": transpose,
    "gather": gather,
    "elementwise": elementwise,
}


def draw(family: str, seed: int, number: int) -> Draft:
    FAMILIES[family](draft := Draft(f"{family} {seed} {number}"))
    return draft

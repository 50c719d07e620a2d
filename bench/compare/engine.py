"""Regressions beside the libraries and the NumPy Newton."""

import gc
from functools import partial

import numpy as np
import orjson

from .data import Family, Fit, Shape, encode, generate, with_intercept
from .peers import LEAN, LIBRARIES, numpy_newton
from .report import number, ratio, row, table
from .server import Post, Service
from .settings import Settings
from .timing import race, timed
from .tuning import finalists

SHAPES = """500x5 700x7 1000x100 3000x200 10000x5 10000x200 12000x23 15000x170
    90000x47 100000x200 600000x13 1000000x50"""

METHOD = """Times in ms, each the least seen. The engine is `fit` + `certify`.
The peers fit and give the covariance, at the loosest tolerance that
is within 1e-6 sd of a fully converged fit, in their best layout and on their best of 1 and 2 threads (T). The error is the
server's, in sd. Targets, for 5 columns or more: 2x the library; from 10,000 rows also 2x NumPy, and for the whole request
3x the library plus parsing (orjson + np.array)."""


def parse(body: bytes) -> None:
    gc.disable()  # or it would walk the rows' lists again and again
    model = orjson.loads(body)["model"]
    np.array(model["x"], dtype=float), np.array(model["y"], dtype=float)
    del model
    gc.enable()


def compare(server: Service, shape: Shape, kind: str, family: Family, rounds: int) -> None:
    problem = generate(shape, kind, family)
    post = Post(encode(problem.request()))
    truth = numpy_newton(family, with_intercept(problem.x), problem.y, 1e-9)
    answer = server.answer(post)
    error = Fit.of(answer).check(truth)

    libraries, leans = finalists(LIBRARIES, problem, truth), finalists(LEAN, problem, truth)
    times = race({"server": server.trial(post), **libraries, **leans, "parse": partial(timed, partial(parse, post.body))}, rounds)
    ours, total = times["server"], {name: spent["total"] for name, spent in times.items()}
    library, lean = min(libraries, key=total.__getitem__), min(leans, key=total.__getitem__)
    wide, long = shape.d >= 5, shape.n >= 10_000
    row(
        shape,
        f"{kind}, {problem.digits}",
        f"{number(ours['engine'])} ({number(ours['fit'])} + {number(ours['certify'])})",
        f"{number(total[library])} ({library})",
        ratio(total[library] / ours["engine"], least=2 if wide else None),
        number(total[lean]),
        ratio(total[lean] / ours["engine"], least=2 if wide and long else None),
        number(ours["total"]),
        number(total["parse"]),
        ratio((total["parse"] + total[library]) / ours["total"], least=3 if wide and long else None),
        f"{error:.0e}",
        "{tv_bound:.2g} {method}".format(**answer["certificate"]),
    )


def regressions(title: str, family: Family, shapes: str, settings: Settings) -> None:
    columns = ("engine", "fastest library", "ratio", "NumPy", "ratio", "request", "parsing", "ratio", "error", "bound")
    table(title, METHOD, "n x d", "columns", *columns)
    with settings.binary.start() as server:
        for shape in settings.shapes(shapes):
            for kind in settings.columns:
                compare(server, shape, kind, family, settings.rounds)


run = partial(regressions, "Logistic regression", "logistic", SHAPES)

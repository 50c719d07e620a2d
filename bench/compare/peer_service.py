"""A FastAPI service around statsmodels, at its leanest: orjson both ways, no validation and no thread pool."""

from collections.abc import Callable

import numpy as np
import orjson
import statsmodels.api as sm
from fastapi import FastAPI, Request, Response

from .data import Fit, Json, encode, with_intercept
from .peers import statsmodels_discrete

app = FastAPI()


def regression(model: Json) -> Fit:
    return statsmodels_discrete("logistic", with_intercept(np.array(model["x"])), np.array(model["y"], dtype=float), 1e-3)


def arms(model: Json) -> Fit:
    n, successes = np.array(model["summary"]["n"]), np.array(model["summary"]["sum"])
    glm = sm.GLM(successes / n, np.eye(len(n)), sm.families.Binomial(), var_weights=n, hasconst=False)
    result = glm.fit(method="newton", tol=1e-3, max_start_irls=0, start_params=np.log(successes / (n - successes)))
    return Fit(result.params, result.normalized_cov_params)


def arms_closed_form(model: Json) -> Fit:
    successes = np.array(model["summary"]["sum"])
    failures = model["summary"]["n"] - successes
    return Fit(np.log(successes / failures), np.diag(1 / successes + 1 / failures))


def serve(fit: Callable[[Json], Fit]) -> None:
    @app.post(f"/{fit.__name__}")
    async def handle(request: Request) -> Response:
        mean, covariance = fit(orjson.loads(await request.body())["model"])
        return Response(encode({"mean": mean, "covariance": np.ascontiguousarray(covariance)}), media_type="application/json")


for model in (regression, arms, arms_closed_form):
    serve(model)

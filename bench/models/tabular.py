"""Classifiers of scikit-learn's handwritten digits: 64 features and 10 classes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..tensors import Array, Tensors
from .recipe import Model

if TYPE_CHECKING:
    from onnx import ModelProto
    from sklearn.base import BaseEstimator

FEATURES = 64
# The rows before this one are the cases' inputs, and no model is trained on them.
HELD_OUT = 1000


def digits(rows: slice) -> tuple[Array, Array]:
    from sklearn.datasets import load_digits

    features, labels = load_digits(return_X_y=True)
    return features[rows].astype(np.float32), labels[rows]


def fitted(classifier: BaseEstimator) -> BaseEstimator:
    return classifier.fit(*digits(slice(HELD_OUT, None)))


def lightgbm(zipmap: bool) -> ModelProto:
    from lightgbm import LGBMClassifier
    from onnxmltools import convert_lightgbm
    from onnxmltools.convert.common.data_types import FloatTensorType

    classifier = fitted(LGBMClassifier(random_state=1, n_jobs=1, verbose=-1))
    return convert_lightgbm(classifier, initial_types=[("X", FloatTensorType([None, FEATURES]))], zipmap=zipmap)


def xgboost() -> ModelProto:
    from onnxmltools import convert_xgboost
    from onnxmltools.convert.common.data_types import FloatTensorType
    from xgboost import XGBClassifier

    classifier = fitted(XGBClassifier(random_state=1, n_jobs=1))
    return convert_xgboost(classifier, initial_types=[("X", FloatTensorType([None, FEATURES]))])


def from_sklearn(classifier: BaseEstimator, zipmap: bool) -> ModelProto:
    from skl2onnx import to_onnx

    return to_onnx(fitted(classifier), np.zeros((1, FEATURES), np.float32), options={"zipmap": zipmap})


def logistic(zipmap: bool) -> ModelProto:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return from_sklearn(make_pipeline(StandardScaler(), LogisticRegression()), zipmap)


def forest(zipmap: bool) -> ModelProto:
    from sklearn.ensemble import RandomForestClassifier

    return from_sklearn(RandomForestClassifier(random_state=1), zipmap)


def inputs(rows: int, _: Path) -> Tensors:
    return {"X": digits(slice(rows))[0]}


def model(name: str, convert: Callable[[], ModelProto]) -> Model:
    def write(path: Path) -> None:
        path.write_bytes(convert().SerializeToString())

    return Model(write, {f"{name}-{rows}": partial(inputs, rows) for rows in (1, HELD_OUT)})


# The converters end a model with ZipMap by default. The forms without it are the ones to time,
# because with it ONNX Runtime also builds a Python dictionary for each row.
MODELS = [
    model("lightgbm", partial(lightgbm, zipmap=False)),
    model("lightgbm-zipmap", partial(lightgbm, zipmap=True)),
    model("xgboost", xgboost),
    model("sklearn-logistic", partial(logistic, zipmap=False)),
    model("sklearn-logistic-zipmap", partial(logistic, zipmap=True)),
    model("sklearn-forest", partial(forest, zipmap=False)),
    model("sklearn-forest-zipmap", partial(forest, zipmap=True)),
]

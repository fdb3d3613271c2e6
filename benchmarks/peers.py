"""Other tree learners, set to grow one unpruned tree. Each returns (seconds, leaves, predictions)."""

import importlib.util

import numpy as np

from benchmarks.timing import THREADS, print_row, seconds_text, timed, warm_timed


def _texts(X):
    return [] if isinstance(X, np.ndarray) else list(X.select_dtypes(exclude="number"))


def _with_categories(X):
    return X.astype(dict.fromkeys(_texts(X), "category")) if _texts(X) else X


def _with_codes(X):
    """The quickest encoding there is: one column of codes for each text column."""
    if not _texts(X):
        return X
    return X.assign(**{name: X[name].factorize()[0] for name in _texts(X)}).to_numpy(np.float32)


def plaintree(X, y, criterion, sample_weight=None, n_jobs=THREADS, **settings):
    from plaintree import CARTClassifier, CARTRegressor

    estimator = CARTClassifier if criterion in ("gini", "entropy") else CARTRegressor
    model = estimator(criterion=criterion, pruning=None, n_jobs=n_jobs, **settings)
    seconds, _ = warm_timed(lambda: model.fit(X, y, sample_weight), 30 if len(y) < 5000 else 5)
    return seconds, model.get_n_leaves(), model.predict(X)


def scikit_learn(X, y, criterion, sample_weight=None, **settings):
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    estimator = DecisionTreeClassifier if criterion in ("gini", "entropy") else DecisionTreeRegressor
    model, encode = estimator(criterion=criterion, random_state=0, **settings), _with_codes
    if _texts(X) and "categorical_features" in model.get_params():
        model, encode = model.set_params(categorical_features=_texts(X)), _with_categories
    seconds, _ = timed(lambda: model.fit(encode(X), y, sample_weight), repeats=30 if len(y) < 5000 else 3)
    return seconds, model.get_n_leaves(), model.predict(encode(X))


def xgboost_exact(X, y, criterion, max_depth):
    """Squared error on two classes ranks splits as Gini does. The exact method takes no categories."""
    import xgboost

    model = xgboost.XGBRegressor(
        n_estimators=1,
        tree_method="exact",
        max_depth=max_depth or 1000,
        learning_rate=1,
        reg_lambda=0,
        min_child_weight=0,
        n_jobs=THREADS,
    )
    seconds, _ = timed(lambda: model.fit(_with_codes(X), y))
    return seconds, model.get_booster().get_dump()[0].count("leaf="), model.predict(_with_codes(X))


def lightgbm_binned(X, y, criterion, max_depth):
    """It needs a number of leaves, and slows with a needlessly large one, so it is given ours."""
    import lightgbm

    model = lightgbm.LGBMRegressor(
        n_estimators=1,
        max_depth=max_depth or -1,
        num_leaves=2**max_depth if max_depth else min(plaintree(X, y, criterion)[1], 131_072),
        histogram_pool_size=4096,
        learning_rate=1,
        min_child_samples=1,
        min_child_weight=0,
        n_jobs=THREADS,
        verbose=-1,
    )
    seconds, _ = timed(lambda: model.fit(_with_categories(X), np.asarray(y, float)))
    return (
        seconds,
        model.booster_.model_to_string().split("num_leaves=")[1].split()[0],
        model.predict(_with_categories(X)),
    )


def ydf_cart(X, y, criterion, max_depth):
    """YDF counts the root as depth 1, and its classifier splits by entropy."""
    import ydf

    columns = {f"x{index}": values for index, values in enumerate(X.T)} if isinstance(X, np.ndarray) else X
    data = {name: np.asarray(columns[name], str if name in _texts(X) else None) for name in columns}
    is_regression = criterion == "squared_error"
    data["y"] = np.asarray(y, float if is_regression else int)
    learner = ydf.CartLearner(
        label="y",
        task=ydf.Task.REGRESSION if is_regression else ydf.Task.CLASSIFICATION,
        validation_ratio=0.0,
        max_depth=max_depth + 1 if max_depth else -1,
        min_examples=1,
        num_threads=THREADS,
    )
    seconds, model = timed(lambda: learner.train(data, verbose=0))
    return seconds, (model.num_nodes() + 1) // 2, model.predict(data)


PEERS = {
    "scikit-learn": ("sklearn", scikit_learn),
    "XGBoost exact": ("xgboost", xgboost_exact),
    "LightGBM binned": ("lightgbm", lightgbm_binned),
    "YDF CART": ("ydf", ydf_cart),
}


def print_header():
    print_row("case", "learner", "time", "ratio", "leaves", "error")


def compare(case, X, y, criterion="gini", peers=("scikit-learn",), others=None, **settings):
    """Print each learner's time as a multiple of plaintree's, with its leaves and training error.

    `others` names more runs of plaintree, as (X, further settings).
    """
    actual = np.asarray(y, float)
    runs = [("plaintree", lambda: plaintree(X, y, criterion, **settings))]
    for name, (table, extra) in (others or {}).items():
        runs.append(
            (name, lambda table=table, extra=extra: plaintree(table, y, criterion, **settings, **extra))
        )
    for name in peers:
        module, learner = PEERS[name]
        runs.append(
            (
                name,
                importlib.util.find_spec(module) and (lambda fit=learner: fit(X, y, criterion, **settings)),
            )
        )
    ours = None
    for name, run in runs:
        if run is None:
            print_row("", name, "skipped")
            continue
        seconds, leaves, predicted = run()
        is_classes = criterion in ("gini", "entropy")
        error = np.mean(np.round(predicted) != actual) if is_classes else np.mean((predicted - actual) ** 2)
        ours = ours or seconds
        print_row(
            case, name, seconds_text(seconds), f"{seconds / ours:.1f}×", f"{int(leaves):,}", f"{error:.5f}"
        )
        case = ""

"""XOR and pure noise, ranking and honest rates on the field tables, and accuracy per leaf on the corpus."""

import numpy as np
from corpus import LOAN_COSTS, REGRESSION, RPART, WITH_FOLDS, cross_validated
from field import EventScores
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold

from benchmarks.datasets import corpus, field
from benchmarks.timing import print_row
from plaintree import (
    AutoTreeClassifier,
    AutoTreeRegressor,
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    ID3Classifier,
)

# Picked after the search's constants were fixed: R package, data set, target, columns left out.
FURTHER_EVENTS = {
    "crashes": ("DAAG", "nassCDS", "dead", ["weight", "injSeverity", "caseid"]),
    "callbacks": ("openintro", "resume", "received_callback", ["job_ad_id"]),
    "pensions": ("wooldridge", "k401ksubs", "pira", ["incsq", "agesq"]),
    "mortgages": ("wooldridge", "loanapp", "reject", ["action", "approve"]),
    "light_chains": ("survival", "flchain", "death", ["futime", "chapter"]),
    "tips": ("modeldata", "taxi", "tip", []),
    "rides": ("Stat2Data", "YouthRisk2007", "ride.alc.driver", []),
}
FURTHER_AMOUNTS = {
    "diamonds": ("ggplot2", "diamonds", "price", []),
    "grades": ("wooldridge", "gpa2", "colgpa", []),
    "deliveries": ("modeldata", "deliveries", "time_to_delivery", []),
}
_WIDTHS = (44, 12, *[12] * len(EventScores._fields))


def run(quick):
    X = np.random.default_rng(0).integers(0, 2, (2000, 10))
    y = X[:, 3] ^ X[:, 7]
    model = AutoTreeClassifier().fit(X[:1000], y[:1000])
    print_row("XOR among eight noise columns, on new rows", "learner", "accuracy", "leaves")
    print_row("", "AutoTree", f"{model.score(X[1000:], y[1000:]):.2%}", model.get_n_leaves())
    print_row("\npure noise, 100 tables of each size", "learner", "one leaf")
    for n_rows in (200, 1000) if quick else (200, 1000, 5000):
        randoms = map(np.random.default_rng, range(100))
        fits = (
            AutoTreeClassifier().fit(own.normal(size=(n_rows, 10)), own.random(n_rows) < 0.3)
            for own in randoms
        )
        print_row(f"{n_rows:,} × 10", "AutoTree", sum(model.get_n_leaves() == 1 for model in fits))
    print()
    if source := field():
        on_field(source, "field", source.events, source.amounts)
        on_field(source, "further", FURTHER_EVENTS, FURTHER_AMOUNTS)
    if source := corpus():
        on_corpus(source)


def on_field(source, title, events, amounts):
    print_row(f"{len(events)} {title} tables with an event", "learner", *EventScores._fields, widths=_WIDTHS)
    for name, model in {
        "AutoTree": AutoTreeClassifier(),
        "of 8 leaves": AutoTreeClassifier(max_leaf_nodes=8),
        "CART": CARTClassifier(),
    }.items():
        scores = source.event_scores(model, events)
        print_row("", name, *(f"{score:.4g}" for score in scores), widths=_WIDTHS)
    r2, leaves = source.amount_scores(AutoTreeRegressor(), amounts)
    print_row(f"{len(amounts)} {title} tables with an amount", "learner", "R²", "leaves", widths=_WIDTHS)
    print_row("", "AutoTree", f"{r2:.4f}", f"{leaves:.1f}", widths=_WIDTHS)
    print()


def on_corpus(source):
    print_row("classes: means over nine sets", "learner", "accuracy", "leaves", "log loss")
    for classifier in (AutoTreeClassifier, CARTClassifier, C45Classifier, ID3Classifier):
        results = []
        for name in WITH_FOLDS:
            X, y = source.load(name)
            predicted, shares, leaves = cross_validated(classifier(), X, y, source.folds(name))
            results.append((np.mean(predicted == y), leaves, log_loss(y.astype(str), shares)))
        accuracy, leaves, loss = np.mean(results, axis=0)
        print_row(
            "",
            classifier.__name__.removesuffix("Classifier"),
            f"{accuracy:.2%}",
            f"{leaves:.1f}",
            f"{loss:.3f}",
        )

    print_row("\nvalues: 10 folds", "learner", "RMSE", "leaves")
    for name in REGRESSION:
        X, y = source.load(name)
        folds = np.zeros(len(y), int)
        for fold, (_, rows) in enumerate(KFold(10, shuffle=True, random_state=0).split(X)):
            folds[rows] = fold
        for title, model in {
            "AutoTree": AutoTreeRegressor(),
            "CART": CARTRegressor(),
            "as rpart": CARTRegressor(**RPART),
        }.items():
            predicted, _, leaves = cross_validated(model, X, y, folds)
            print_row(name, title, f"{np.sqrt(np.mean((predicted - y) ** 2)):.3f}", f"{leaves:.1f}")

    print_row("\ncredit-g: a bad loan costs 5, a lost one 1", "learner", "cost", "leaves")
    X, y = source.load("credit-g")
    for model in (AutoTreeClassifier(), CARTClassifier()):
        predicted, _, leaves = cross_validated(
            model.set_params(costs=LOAN_COSTS), X, y, source.folds("credit-g")
        )
        cost = np.mean([LOAN_COSTS.get(pair, 0) for pair in zip(y, predicted, strict=True)])
        print_row("", type(model).__name__.removesuffix("Classifier"), f"{cost:.3f}", f"{leaves:.1f}")

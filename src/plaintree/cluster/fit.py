"""From Dask frames and arrays to a model."""

from dataclasses import replace
from typing import Any

from plaintree.cluster import is_dask
from plaintree.cluster.connection import active_client

# isort: split
from plaintree.cluster.crew import Crew, with_crew
from plaintree.cluster.grower import ClusterGrower, ClusterPruner
from plaintree.cluster.loading import load
from plaintree.cluster.outline import Outline
from plaintree.cluster.training import settle
from plaintree.data.table import Table
from plaintree.data.target import as_target
from plaintree.model import Model, run_course
from plaintree.notices import weights_notices
from plaintree.settings import AUTO_SETTINGS, Settings
from plaintree.workers import Progress


def learn_from_collections(
    X: Any,
    y: Any,
    settings: Settings,
    sample_weight: Any,
    pruning_data: tuple[Any, ...] | None,
    progress: Progress | None,
) -> Model:
    def work(crew: Crew) -> Model:
        outline, (target, weights) = load(crew, X, [y, sample_weight], "training")
        held = pruning_data
        if isinstance(held, tuple | list) and held and is_dask(held[0]):
            table, beside = load(crew, held[0], list(held[1:]), "pruning")
            held = (table, *beside)
        return learn_on(crew, outline, target, weights, settings, held)

    return with_crew(active_client(), work, settings.n_jobs, progress)


def learn_on(
    crew: Crew,
    outline: Table,
    y: Any,
    weights: Any,
    settings: Settings,
    pruning_data: tuple[Any, ...] | None,
) -> Model:
    """From columns that are stored on the workers."""
    assert isinstance(outline, Outline)
    is_auto = settings.algorithm == "auto" and pruning_data is None
    if is_auto:
        chosen = {name: getattr(settings, name) for name in AUTO_SETTINGS}
        settings = Settings.of("cart", settings.is_classification, criterion=settings.criterion, **chosen)
    data = settle(crew, outline, as_target(y, settings.is_classification), weights, settings)
    grower = ClusterGrower(crew, data, settings)
    model = run_course(grower, pruning_data, ClusterPruner(grower)).model
    model = replace(model, notices=(*weights_notices(data.weight_kind, weights, settings), *model.notices))
    if not is_auto:
        return model
    sizing = ", sized by cross-validation" if model.pruning_table else ""
    note = f"This is plain CART{sizing}: on a cluster, the search does not look ahead or imitate an ensemble."
    return replace(model, history=(note,), is_searched=True)

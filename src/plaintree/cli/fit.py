"""`plaintree fit`"""

import argparse
import logging
import shlex
from pathlib import Path

from plaintree.cli.clustered import add_cluster_option, fit_on_cluster
from plaintree.cli.inputs import read_training
from plaintree.cli.learning import add_learning_options, fit_model, settings_from
from plaintree.cli.printing import SCREENFUL, add_printing_options, print_model
from plaintree.model import Model
from plaintree.model_file import save_model
from plaintree.output import check_output
from plaintree.render.text import is_cut_short

_log = logging.getLogger("plaintree")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_learning_options(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="MODEL", help="save the model as JSON")
    parser.add_argument("--all", action="store_true", help="print the whole tree, however large")
    add_cluster_option(parser)
    add_printing_options(parser)


def _fit_here(arguments: argparse.Namespace) -> Model:
    data, is_classification = read_training(arguments)
    return fit_model(arguments, data, settings_from(arguments, is_classification))


def run(arguments: argparse.Namespace) -> None:
    check_output(arguments.output, arguments.data, arguments.pruning_data)
    model = fit_on_cluster(arguments) if arguments.cluster else _fit_here(arguments)
    if arguments.output:
        save_model(model, arguments.output)
        _log.info("Saved the model to %s.", arguments.output)
    max_lines = None if arguments.all or arguments.depth is not None else SCREENFUL
    print_model(model, arguments, max_lines)
    if arguments.json:
        return
    if max_lines and is_cut_short(model.tree, max_lines):
        saved = f", or run: plaintree show {shlex.quote(str(arguments.output))}" if arguments.output else ""
        print(f"The tree is cut to a screenful. To see the rest, add --all or --node ID{saved}")
    print("Counts and shares are those of the training rows. For new rows, see: plaintree evaluate")

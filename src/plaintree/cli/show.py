"""`plaintree show`"""

import argparse
from pathlib import Path

from plaintree.cli.printing import add_printing_options, print_model
from plaintree.model_file import load_model, save_model
from plaintree.output import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a saved model")
    add_printing_options(parser)
    parser.add_argument("--leaves", type=int, metavar="N", help="first cut the tree to at most N leaves")
    parser.add_argument("--save", type=Path, metavar="MODEL", help="save the tree so cut as a new model")


def run(arguments: argparse.Namespace) -> None:
    check_output(arguments.save, arguments.model)
    model = load_model(arguments.model)
    if arguments.leaves is not None:
        model = model.resized(leaves=arguments.leaves)
    if arguments.save:
        save_model(model, arguments.save)
    print_model(model, arguments)

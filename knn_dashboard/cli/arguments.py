"""The command line's grammar and its help."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from knn_core.language import LANGUAGES
from knn_core.messages import Message, tr
from knn_dashboard.cli.language import argparse_translated

ABOUT = Message("""\
Predict from the nearest examples. A training table has a row for each example,
columns that describe it (the features), and a column with the answer (the label).
Files may be CSV, Excel, Parquet, JSON, SPSS, Stata or ARFF, as they were saved.

  knn app                              open the dashboard
  knn inspect wines.csv                see how a file is read
  knn predict wines.csv new.csv        answer each row of new.csv
  knn neighbors states.csv --row 5     find similar rows, with no label
  knn evaluate wines.csv --tune        see how often it is right, and improve that""")

PREDICT = Message("""\
Writes the query's columns, then prediction, vote_share, tied, verdict (clear,
contested, tied or unfamiliar), reason, notes and each class's share of the vote.

  knn predict wines.csv new.csv --k 3
  knn predict lab.xlsx -o results.xlsx     the rows with no label are the queries
  knn predict workspace.knn.json new.csv   the table and settings saved from the page""")

NEIGHBORS = Message("""\
Finds similar rows, and takes no column for a label. Writes query, rank, row and
distance, then the neighbour's cells. Rows count from 1, and a row is not its own
neighbour. Of rows that are equally near, the earlier comes first.

  knn neighbors states.csv --row 5 --k 3   the three rows most like the fifth
  knn neighbors houses.csv new.csv         those most like each row of new.csv
  knn neighbors houses.csv -o pairs.xlsx   those most like every row""")

EVALUATE = Message("""\
Scores the model on rows that it has not seen: by default, by
cross-validation. Copies of a row are held out together.

  knn evaluate wines.csv
  knn evaluate visits.csv --group patient
  knn evaluate market.csv --split Year=2005
  knn evaluate wines.csv --tune --save tuned.knn.json""")


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)
        # With no default, a command does not undo a --lang that came before its name.
        self.add_argument(
            "--lang",
            choices=LANGUAGES,
            default=argparse.SUPPRESS,
            help=tr("the language of messages"),
        )

    def error(self, message: str) -> NoReturn:
        self.exit(
            2, tr("knn: {fault}. See {command} --help.", fault=message, command=self.prog) + "\n"
        )


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    with argparse_translated():
        parser = _parser()
        options, unknown = parser.parse_known_args(arguments)
    if unknown and options.command != "app":
        parser.error(tr("unrecognised arguments: {words}", words=" ".join(unknown)))
    options.streamlit = unknown
    return options


def _parser() -> argparse.ArgumentParser:
    main = _Parser(prog="knn", description=ABOUT.render())
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    app = commands.add_parser("app", help=tr("open the dashboard in a browser"))
    app.epilog = tr("Options of the form --section.name=value go to Streamlit.")
    app.add_argument("--port", "--server.port", type=int, help=tr("the port to listen on (8501)"))
    app.add_argument(
        "--address",
        "--host",
        "--server.address",
        default="127.0.0.1",
        help=tr("the address to listen on (127.0.0.1: this machine alone)"),
    )

    inspect = commands.add_parser(
        "inspect", help=tr("show how a file is read, and each column's role")
    )
    inspect.add_argument("train", metavar="FILE")

    predict = commands.add_parser(
        "predict", help=tr("answer query rows"), description=PREDICT.render()
    )
    predict.add_argument("train", metavar="TRAIN", help=tr("the examples, or a workspace file"))
    predict.add_argument(
        "query", metavar="QUERY", nargs="?", help=tr("the rows to answer; - for standard input")
    )

    neighbors = commands.add_parser(
        "neighbors",
        aliases=["neighbours"],
        help=tr("find similar rows"),
        description=NEIGHBORS.render(),
    )
    neighbors.set_defaults(command="neighbors")
    neighbors.add_argument("train", metavar="TABLE", help=tr("the rows, or a workspace file"))
    neighbors.add_argument(
        "query", metavar="QUERY", nargs="?", help=tr("the rows to match; - for standard input")
    )
    neighbors.add_argument(
        "--row",
        type=int,
        action="append",
        metavar="N",
        help=tr("match this row of the table; repeat it for more"),
    )
    for command in (predict, neighbors):
        command.add_argument(
            "-o",
            "--output",
            metavar="OUT",
            help=tr("a .csv or .xlsx file, in place of standard output"),
        )

    evaluate = commands.add_parser(
        "evaluate", help=tr("score the model, and tune it"), description=EVALUATE.render()
    )
    evaluate.add_argument("train", metavar="TRAIN", help=tr("the examples, or a workspace file"))
    evaluate.add_argument("--test", metavar="FILE", help=tr("score on this labelled table"))
    evaluate.add_argument(
        "--split", metavar="COLUMN=A,B", help=tr("score on the rows with these values")
    )
    evaluate.add_argument(
        "--group", metavar="COLUMN", help=tr("hold out together the rows that share its value")
    )
    evaluate.add_argument("--tune", action="store_true", help=tr("search for better settings"))
    evaluate.add_argument(
        "--save", metavar="FILE", help=tr("save the table and the settings as a workspace")
    )
    evaluate.add_argument("--report", metavar="FILE.html", help=tr("write a report to hand over"))

    for command in (inspect, evaluate):
        command.add_argument("--json", action="store_true", help=tr("print JSON, for programs"))
    for command in (inspect, predict, neighbors, evaluate):
        _add_distance_options(command)
        if command is not neighbors:
            _add_label_options(command)
        _add_reading_options(command, has_second_file=command is not inspect)
    return main


def _add_distance_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group(
        tr("the distance (what is left out is worked out)")
    ).add_argument
    add("--features", metavar="A,B", help=tr("the columns to measure distance on"))
    add("--numbers", metavar="A,B", help=tr("read these as numbers; a number label is averaged"))
    add(
        "--categories", metavar="A,B", help=tr("read these as categories, even if they are numbers")
    )
    add("--dates", metavar="A,B", help=tr("measure these as dates, times or durations"))
    add("--text", metavar="A,B", help=tr("compare these as free text, by their words"))
    add("--literal", metavar="A,B", help=tr("take these as written: -999 is not a blank"))
    add("--k", "-k", type=int, metavar="N", help=tr("how many neighbours (5)"))
    add("--scaling", metavar="S", help=tr("standard (the default), minmax, robust or none"))
    add(
        "--metric",
        metavar="M",
        help=tr("euclidean (default), manhattan, chebyshev, minkowski, cosine, learned"),
    )
    add("--p", type=float, metavar="P", help=tr("the power, for minkowski (2)"))


def _add_label_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group(tr("the label and the vote")).add_argument
    add("--target", metavar="NAME", help=tr("the label column"))
    add(
        "--weights",
        metavar="W",
        help=tr("uniform (the default), distance, tapered or centered"),
    )
    add("--positive", metavar="CLASS", help=tr("the class of interest, of two (the rarer)"))
    add(
        "--cutoff",
        type=float,
        metavar="SHARE",
        help=tr("predict it from this share up, such as 0.2"),
    )
    add(
        "--balanced",
        dest="class_weight",
        action="store_const",
        const="balanced",
        help=tr("give small classes a fair chance"),
    )


def _add_reading_options(command: argparse.ArgumentParser, *, has_second_file: bool) -> None:
    add = command.add_argument_group(tr("reading (what is left out is worked out)")).add_argument
    add("--encoding", metavar="NAME", help=tr("such as cp1251"))
    add("--separator", metavar="MARK", help=tr("such as ';', ' ' or tab"))
    add("--decimal", metavar="MARK", help=tr("'.' or ','"))
    add(
        "--keep-rows",
        action="store_true",
        help=tr("keep lines that look like units, notes or totals"),
    )
    add("--sheet", metavar="NAME", help=tr("the workbook's sheet"))
    add("--header", type=int, metavar="LINE", help=tr("the line with the column names; 0 for none"))
    add("--transpose", action="store_true", default=None, help=tr("the samples are the columns"))
    if has_second_file:
        add("--query-sheet", metavar="NAME", help=tr("--sheet, for the query or test file"))
        add(
            "--query-header",
            type=int,
            metavar="LINE",
            help=tr("--header, for the query or test file"),
        )

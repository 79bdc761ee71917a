"""The command line's grammar and its help."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

ABOUT = """\
Predict from the nearest examples. A training table has a row for each example,
columns that describe it (the features), and a column with the answer (the label).
Files may be CSV, TSV, Excel, Parquet, ARFF or Orange's .tab, as they were saved.

  knn app                              open the dashboard
  knn inspect wines.csv                see how a file is read
  knn predict wines.csv new.csv        answer each row of new.csv
  knn evaluate wines.csv --tune        see how often it is right, and improve that"""

PREDICT = """\
Writes the query's columns, then prediction, vote_share, tied, verdict (clear,
contested, tied or unfamiliar), reason, notes and each class's share of the vote.

  knn predict wines.csv new.csv --k 3
  knn predict lab.xlsx -o results.xlsx     the rows with no label are the queries
  knn predict workspace.knn.json new.csv   the table and settings saved from the page"""

EVALUATE = """\
Scores the model on rows that it has not seen: by default, each tenth of the table
in turn. Copies of a row are held out together.

  knn evaluate wines.csv
  knn evaluate visits.csv --group patient
  knn evaluate market.csv --split Year=2005
  knn evaluate wines.csv --tune --save tuned.knn.json"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"knn: {message}. See {self.prog} --help.\n")


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    options, unknown = parser.parse_known_args(arguments)
    if unknown and options.command != "app":
        parser.error(f"unrecognised arguments: {' '.join(unknown)}")
    options.streamlit = unknown
    return options


def _parser() -> argparse.ArgumentParser:
    main = _Parser(prog="knn", description=ABOUT)
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    app = commands.add_parser("app", help="open the dashboard in a browser")
    app.epilog = "Options of the form --section.name=value go to Streamlit."
    app.add_argument("--port", "--server.port", type=int, help="the port to listen on (8501)")
    app.add_argument(
        "--address",
        "--host",
        "--server.address",
        default="127.0.0.1",
        help="the address to listen on (127.0.0.1: this machine alone)",
    )

    inspect = commands.add_parser("inspect", help="show how a file is read, and each column's role")
    inspect.add_argument("train", metavar="FILE")

    predict = commands.add_parser("predict", help="answer query rows", description=PREDICT)
    predict.add_argument("train", metavar="TRAIN", help="the examples, or a workspace file")
    predict.add_argument(
        "query", metavar="QUERY", nargs="?", help="the rows to answer; - for standard input"
    )
    predict.add_argument(
        "-o", "--output", metavar="OUT", help="a .csv or .xlsx file, in place of standard output"
    )

    evaluate = commands.add_parser(
        "evaluate", help="score the model, and tune it", description=EVALUATE
    )
    evaluate.add_argument("train", metavar="TRAIN", help="the examples, or a workspace file")
    evaluate.add_argument("--test", metavar="FILE", help="score on this labelled table")
    evaluate.add_argument(
        "--split", metavar="COLUMN=A,B", help="score on the rows with these values"
    )
    evaluate.add_argument(
        "--group", metavar="COLUMN", help="hold out together the rows that share its value"
    )
    evaluate.add_argument("--tune", action="store_true", help="search for better settings")
    evaluate.add_argument(
        "--save", metavar="FILE", help="save the table and the settings as a workspace"
    )

    for command in (inspect, evaluate):
        command.add_argument("--json", action="store_true", help="print JSON, for programs")
    for command in (inspect, predict, evaluate):
        _add_model_options(command)
        _add_reading_options(command, has_second_file=command is not inspect)
    return main


def _add_model_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("the model (what is left out is worked out)").add_argument
    add("--target", metavar="NAME", help="the label column")
    add("--features", metavar="A,B", help="the columns to measure distance on")
    add("--numbers", metavar="A,B", help="read these as numbers; a number label is averaged")
    add("--categories", metavar="A,B", help="read these as categories, even if they are numbers")
    add("--k", "-k", type=int, metavar="N", help="how many neighbours vote (5)")
    add("--scaling", metavar="S", help="standard (the default), minmax, robust or none")
    add(
        "--metric", metavar="M", help="euclidean (default), manhattan, chebyshev, minkowski, cosine"
    )
    add("--p", type=float, metavar="P", help="the power, for minkowski (2)")
    add("--weights", metavar="W", help="uniform (the default), or distance: nearer rows count more")
    add("--positive", metavar="CLASS", help="the class of interest, of two (the rarer)")
    add("--cutoff", type=float, metavar="SHARE", help="predict it from this share up, such as 0.2")
    add(
        "--balanced",
        dest="class_weight",
        action="store_const",
        const="balanced",
        help="give small classes a fair chance",
    )


def _add_reading_options(command: argparse.ArgumentParser, *, has_second_file: bool) -> None:
    add = command.add_argument_group("reading (what is left out is worked out)").add_argument
    add("--encoding", metavar="NAME", help="such as cp1251")
    add("--separator", metavar="MARK", help="such as ';', ' ' or tab")
    add("--decimal", metavar="MARK", help="'.' or ','")
    add("--keep-rows", action="store_true", help="keep lines that look like units, notes or totals")
    add("--sheet", metavar="NAME", help="the workbook's sheet")
    add("--header", type=int, metavar="LINE", help="the line with the column names; 0 for none")
    if has_second_file:
        add("--query-sheet", metavar="NAME", help="the same, for the query or test file")
        add("--query-header", type=int, metavar="LINE", help="the same, for the query or test file")

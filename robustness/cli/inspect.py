"""`robustness inspect`: how a table or a CoNLL file is read."""

import argparse
import json
from pathlib import Path

from robustness.cli.inspect_corpus import inspect_corpus
from robustness.cli.table_options import add_table_options, read_options
from robustness.ner.data.sniffing import looks_like_corpus
from robustness.render.inspection import as_document, as_text
from robustness.tables.openml import download_cache
from robustness.tables.reading import inspect_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a table, openml:ID or a CoNLL file")
    parser.add_argument("--target", metavar="COLUMN", help="the column that holds the labels")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_table_options(parser)


def run(options: argparse.Namespace) -> int:
    overrides = read_options(options)
    path = Path(options.file).expanduser()
    if options.target is None and not overrides.as_mapping() and looks_like_corpus(path):
        return inspect_corpus(path, options.json)
    inspection = inspect_table(options.file, options.target, overrides, cache=download_cache())
    if options.json:
        print(json.dumps(as_document(inspection), indent=2))
    else:
        print(as_text(options.file, inspection))
    return 0

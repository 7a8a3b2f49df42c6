import argparse
import json

import pytest

from robustness.cli.table_options import add_table_options, read_options
from robustness.errors import InputError
from robustness.tables.reading import ReadOptions


def test_the_command_line_and_a_study_say_the_same():
    parser = argparse.ArgumentParser()
    add_table_options(parser)
    assert set(vars(parser.parse_args([]))) == set(ReadOptions.model_fields)
    assert read_options(parser.parse_args([])).as_mapping() == {}
    typed = "--separator tab --header-row 3 --drop a --drop b --missing=-999 --duplicates group"
    options = read_options(parser.parse_args(typed.split()))
    mapping = {"separator": "\t", "header_row": 3, "missing": ["-999"], "drop": ["a", "b"]}
    assert json.loads(json.dumps(options.as_mapping())) == mapping
    assert ReadOptions.from_mapping(mapping) == options


def test_no_option_is_one_of_pytests(pytester):
    theirs = pytester.runpytest("--help").stdout.str().replace("=", " ").replace(",", " ").split()
    assert "--no-header" in theirs
    assert not {f"--{key.replace('_', '-')}" for key in ReadOptions.model_fields} & set(theirs)


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"seperator": ";"}, "seperator: .*Did you mean 'separator'"),
        ({"separator": ";;"}, "separator: .*one character"),
        ({"header_row": 0}, "header_row: .*'none'"),
        ({"header_row": True}, "header_row"),
        ({"encoding": "klingon"}, "encoding"),
        ({"duplicates": "remove"}, "'group', 'keep' or 'drop'"),
        ({"min_class_rows": 2}, "min_class_rows: .*5"),
        ({"drop": [["a"]]}, "drop"),
    ],
)
def test_a_bad_option_names_its_key(mapping, message):
    with pytest.raises(InputError, match=message):
        ReadOptions.from_mapping(mapping)

"""The command line: what it passes on, what it prints and what it refuses."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import mmp
from mmp.cli import main
from mmp.tables import read_frame

TABLE = "dataset,model,score,same\n=1+1,a,0.5,1\ny,a,0.25,1\n"


class Result:
    def __init__(self, table, **options):
        self.predictions, self.options, self.equation = table.frame, options, self
        self.options["lower"] = table.lower_is_better

    def save(self, path):
        Path(path).write_text("{}")

    def as_dict(self):
        return self.options


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(vars(mmp), "evaluate", Result)
    Path("t.csv").write_text(TABLE)


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], stderr=subprocess.PIPE, **options)


def test_help_has_an_example_and_loads_no_numerical_library():
    code = """
import contextlib, sys, mmp.cli
with contextlib.suppress(SystemExit):
    mmp.cli.main(["evaluate", "--help"])
assert not {"numpy", "polars", "scipy", "sklearn"} & set(sys.modules)
"""
    assert b"mmp evaluate results.csv" in python(code, stdout=subprocess.PIPE, check=True).stdout


def test_options_are_passed_on_and_outputs_written(folder, capsys):
    flags = "--json --protocol dho --terms 3 --folds 4 --jobs 2 --seed 5 --lower-is-better"
    assert main(f"evaluate t.csv {flags} --predictions p.csv --save e.json".split()) == 0
    out, err = capsys.readouterr()
    expected = {"protocol": "dho", "terms": 3, "folds": 4, "jobs": 2, "seed": 5}
    assert json.loads(out) == expected | {"progress": True, "lower": True}
    assert err == "mmp: note: Left out as constant: 'same'.\n"
    assert "\n'=1+1,a,0.5\n" in Path("p.csv").read_text() and Path("e.json").exists()
    assert read_frame("p.csv")[0]["dataset"].to_list() == ["=1+1", "y"]
    main(["evaluate", "t.csv", "--json", "--method", "m"])
    assert json.loads(capsys.readouterr().out)["method"] == "m"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "absent.csv: no such file"),
        ("t.csv --score f1", "no column 'f1' for --score"),
        ("t.csv --predictions t.csv", "would overwrite the input"),
        ("t.csv --save soft", "would overwrite the input"),
        ("t.csv --save hard", "would overwrite the input"),
        ("absent.csv --features t.csv --save t.csv", "would overwrite the input"),
        ("scenario --save scenario/new.json", "would write into the input"),
        ("t.csv --predictions o --save ./o", "the output of --predictions"),
        ("t.csv --save nowhere/e.json", "does not exist"),
        ("t.csv --save scenario", "is a folder"),
    ],
)
def test_bad_input_exits_2_and_changes_nothing(folder, capsys, arguments, message):
    Path("soft").symlink_to("t.csv")
    Path("hard").hardlink_to("t.csv")
    Path("scenario").mkdir()
    assert main(["evaluate", *arguments.split()]) == 2
    out, err = capsys.readouterr()
    assert not out and message in err
    assert Path("t.csv").read_text() == TABLE and len(list(Path().rglob("*"))) == 4


@pytest.mark.parametrize("command", ["evaluate", "describe --target y", "recommend --target y"])
def test_every_command_takes_every_reader_flag(folder, capsys, command):
    flags = "--header 9 --text a --missing x --percent b --date-format %Y --decimal . --separator ,"
    assert main([*command.split(), "t.csv", *flags.split()]) == 2
    assert "--header names line 9" in capsys.readouterr().err


def test_no_control_character_reaches_the_terminal(folder, capsys, monkeypatch):
    name = "red\x1b[31m\x9b2J\u202e\x07"
    monkeypatch.setattr(Result, "__repr__", lambda self: self.predictions["model"][0], False)
    Path("t.csv").write_text(f"dataset,model,score,{name}\nx,{name},1,1\n", "utf-8")
    assert (main(["evaluate", "t.csv"]), main(["describe", name, "--target", "y"])) == (0, 2)
    out, err = capsys.readouterr()
    assert out == "red\\x1b[31m\\x9b2J\\u202e\\x07\n" and err.count(out.strip()) == 2


def test_an_interrupt_is_quiet_and_keeps_old_output(folder, capsys, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setitem(vars(mmp), "evaluate", interrupt)
    Path("p.csv").write_text("old")
    assert main(["evaluate", "t.csv", "--predictions", "p.csv"]) == 130
    assert "error" not in capsys.readouterr().err and Path("p.csv").read_text() == "old"


def test_ascii_terminals_and_closed_pipes():
    code = (
        "import sys, mmp.cli as c; c.evaluate.run = lambda **_: 'R\\xb2'; "
        "sys.exit(c.main(['evaluate', 't']))"
    )
    narrow = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert python(code, env=narrow, stdout=subprocess.PIPE, check=True).stdout.startswith(b"R")
    reader, writer = os.pipe()
    os.close(reader)
    closed = python(code, stdout=writer)
    os.close(writer)
    assert (closed.returncode, closed.stderr) == (141, b"")


def test_a_real_evaluation(tmp_path, capsys):
    rng = np.random.default_rng(0)
    size, depth = np.repeat(rng.uniform(1, 2, 10), 4), np.tile([1.0, 2, 3, 5], 10)
    frame = pl.DataFrame({"dataset": np.repeat(range(10), 4), "model": list("abcd") * 10})
    score = 0.3 * size + 0.05 * depth + rng.normal(0, 1e-3, 40)
    frame.with_columns(score=score, size=size, depth=depth).write_csv(tmp_path / "t.csv")
    outputs = ["--predictions", str(tmp_path / "p.csv"), "--save", str(tmp_path / "e.json")]
    flags = ["--json", "--terms", "2", "--jobs", "1", "--folds", "3"]
    assert main(["evaluate", str(tmp_path / "t.csv"), *flags, *outputs]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["rows"], report["datasets"], report["models"]) == (40, 10, 4)
    assert report["scores"]["nested"]["r2"] > 0.9
    columns = ["dataset", "model", "score", "fixed_form", "nested", "baseline"]
    assert read_frame(tmp_path / "p.csv")[0].columns[:6] == columns
    assert mmp.Equation.load(tmp_path / "e.json")

"""An error is data, and each front end words its remedy."""

import ast
import copy
import inspect
import pickle
import re
from pathlib import Path

import pytest
from helpers import group_photo
from PIL import Image

import facesketch as fs
from facesketch.errors import ImageError, NoFaceError, Remedy
from facesketch.outputs import write_output
from facesketch.style.picture import Settings


def test_an_error_has_its_kind_its_input_and_its_remedy_even_from_another_process(tmp_path):
    Image.new("L", (200, 200), 255).save(blank := tmp_path / "blank.png")
    with pytest.raises(NoFaceError) as caught:
        fs.align(blank)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (type(error), error.input, error.remedy.setting) == (NoFaceError, str(blank), "eyes")
        assert copy.deepcopy(error.message).cause == "no face found"
        assert str(error).endswith("as eyes=[X1,Y1,X2,Y2]")
    with pytest.raises(ImageError) as caught:
        fs.align(tmp_path / "missing.png")
    assert (caught.value.input, caught.value.remedy) == (str(tmp_path / "missing.png"), None)


def test_the_command_line_names_flags_in_errors_reports_and_remarks(cli, gallery):
    group_photo().save("two.png")
    (failure,) = gallery.enroll("two.png").failures
    assert failure.endswith("choose one with face=N") and failure.remedy is Remedy.CHOOSE_FACE
    ran = cli("enroll", "g", "two.png", "--json")
    assert "choose one with --face N" in ran.err and "--face N" in ran.json[0]["message"]
    assert "pick another with --face N" in cli("align", "two.png", "-o", "one.png").err


def test_each_remedy_names_a_real_parameter_and_a_real_flag(cli):
    takers = (fs.Gallery.enroll, fs.Metadata, write_output)
    parameters = {name for taker in takers for name in inspect.signature(taker).parameters}
    parameters |= Settings.__annotations__.keys()
    told = "".join(cli(command, "--help").out for command in ("enroll", "export", "photo"))
    for remedy in Remedy:
        assert remedy.setting in parameters and f"--{remedy.setting.replace('_', '-')}" in told


def test_no_message_below_the_command_line_names_a_flag():
    package = Path(fs.__file__).parent
    for file in package.rglob("*.py"):
        if file.relative_to(package).parts[0] in ("cli", "web"):
            continue
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                assert not re.search(r"(^|\s)--[a-z]", str(node.value)), (file, node.lineno)

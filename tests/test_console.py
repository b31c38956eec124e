"""Tables on the command line."""

import io
import sys

from facesketch.cli.console import print_table


def test_a_piped_table_is_neither_wrapped_nor_cut_and_its_text_stays_text(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    typed, long = "[bold]x[/red] :smile:", "word " * 1000 + "end"
    print_table([("[id]", "details"), (typed, long), ("\x1b[2J", "a\nb")])
    assert capsys.readouterr().out.splitlines() == [
        f"{'[id]':{len(typed)}}  details",
        f"{typed}  {long}",
        r"\x1b[2J".ljust(len(typed)) + r"  a\nb",
    ]


def test_wide_characters_keep_the_columns_straight(capsys):
    print_table([("id", "rank"), ("山田", 1), ("Lee", 2)])
    assert capsys.readouterr().out.splitlines() == ["id    rank", "山田  1", "Lee   2"]


def test_what_the_output_cannot_encode_is_escaped(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "ascii"))
    print_table([("id", "rank"), ("Zoë", 1)])
    assert written.getvalue().splitlines() == [b"id      rank", rb"Zo\xeb  1"]

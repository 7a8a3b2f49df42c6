import csv
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from robustness.render.formats.document import (
    Bullets,
    Chapter,
    Code,
    Document,
    Figure,
    Paragraph,
    Styled,
    TextTable,
)
from robustness.render.formats.html import to_html
from robustness.render.formats.latex import escape, to_latex
from robustness.render.formats.markdown import to_markdown
from robustness.render.formats.pages import write_pages
from robustness.render.formats.pictures import draw
from robustness.render.formats.spreadsheet import write_csv

AWKWARD = [
    *("<script>", "=1+1", "a_b & c", "$x^$", "[a](b)", "a|b", "*a*", "_a_", "`a`", "# a"),
    *("1. a", "- a", "&amp;", "\\input{x}", "100%", "[1]", "(a)", "~~a~~", "é ß 猫 Ħ", "---"),
]
needs_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts += [data.strip()] if data.strip() else []


def everywhere(text):
    table = TextTable([text, text], [[text, Styled(text)]], text)
    blocks = [Paragraph(text), Paragraph(text, "good"), Bullets([text]), Code(text), table]
    return Document(text, [Chapter(text, blocks)], text)


def compile_latex(path):
    command = [
        "pdflatex",
        "-no-shell-escape",
        "-halt-on-error",
        "-interaction=batchmode",
        path.name,
    ]
    status = subprocess.run(command, cwd=path.parent, capture_output=True, check=False).returncode
    log = path.with_suffix(".log").read_text(errors="replace")
    assert status == 0, log[-1500:]
    return log


@pytest.mark.parametrize("text", AWKWARD)
def test_text_stays_text_in_html(text):
    page, plain = (Page(to_html(everywhere(each), {})) for each in (text, "word"))
    assert page.tags == plain.tags
    assert page.texts.count(text) == plain.texts.count("word")


def as_github_shows(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return Page(parser.render(to_markdown(everywhere(text))))


def check_markdown(text):
    page, plain = as_github_shows(text), as_github_shows("word")
    assert page.tags == plain.tags
    assert page.texts == [text] * len(plain.texts)


@pytest.mark.parametrize("text", AWKWARD)
def test_text_stays_text_in_markdown(text):
    check_markdown(text)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text("a1 _*`[]()<>&;#|\\!~:.-+=$", min_size=1, max_size=8).filter(str.strip))
@example("__a")
def test_any_punctuation_stays_text_in_markdown(text):
    check_markdown(" ".join(text.split()))


def test_text_stays_text_in_a_figure():
    def label(canvas):
        for index, text in enumerate(AWKWARD):
            canvas.text(0.1, index / len(AWKWARD), text)

    pictures = draw(Figure("f", "", label))
    assert set(AWKWARD) <= set(ElementTree.fromstring(pictures["svg"]).itertext())
    assert pictures["pdf"].startswith(b"%PDF")
    assert draw(Figure("f", "", label)) == pictures


def test_no_text_becomes_a_formula(tmp_path):
    row = ["=1+1", "+a", "-a", "@a", " =a", "\t1", "-1", -0.5, None, float("nan"), 'a,"b"\nc']
    write_csv(tmp_path / "t.csv", ["=h"], [row])
    with (tmp_path / "t.csv").open(newline="") as file:
        header, read = csv.reader(file)
    assert header == ["'=h"]
    assert read == ["'=1+1", "'+a", "'-a", "'@a", "' =a", "'\t1", "-1", "-0.5", "", "", row[-1]]


def test_latex_escapes():
    assert escape("a_b & c") == r"a\_b \& c"
    assert escape("é猫") == "é{[}U+732B{]}"


@needs_pdflatex
def test_any_text_compiles_as_latex(tmp_path):
    texts = [*AWKWARD, *map(chr, range(1, 0x200))]
    path = tmp_path / "t.tex"
    table = TextTable(["(a)", "[b]"], [[text, Styled(text)] for text in texts], " ".join(AWKWARD))
    path.write_text(to_latex([table]), encoding="utf-8")
    assert "Missing character" not in compile_latex(path)


def figure(name, calls=None, inputs=""):
    def label(canvas):
        canvas.text(0, 0, inputs)
        if calls is not None:
            calls.append(inputs)

    return Figure(name, "caption", label, inputs=inputs)


def test_stale_figures_go_and_other_files_stay(tmp_path):
    write_pages(Document("t", [figure("old"), figure("kept")]), tmp_path, "report")
    write_pages(Document("t", [figure("other-page")]), tmp_path, "diagnosis")
    shutil.copy(tmp_path / "figures/old.svg", tmp_path / "figures/mine.svg")
    write_pages(Document("t", [figure("kept")]), tmp_path, "report")
    names = {path.name for path in tmp_path.glob("figures/[!.]*")}
    assert names == {"kept.svg", "kept.pdf", "other-page.svg", "other-page.pdf", "mine.svg"}


def test_a_figures_name_cannot_leave_the_folder_or_take_anothers_file(tmp_path):
    paths = write_pages(Document("t", [figure("../a"), figure("./A")]), tmp_path, "report")
    assert len({path.name.lower() for path in paths if path.parent == tmp_path / "figures"}) == 4


def test_a_figure_is_drawn_again_only_if_it_or_its_file_changed(tmp_path):
    calls = []

    def write(each):
        write_pages(Document("t", [each]), tmp_path, "report")

    write(figure("f", calls, "one"))
    first = (tmp_path / "figures/f.pdf").stat().st_ino
    write(figure("f", calls, "one"))
    assert (tmp_path / "figures/f.pdf").stat().st_ino == first
    write(figure("f", calls, "two"))
    assert calls == ["one", "two"]
    (tmp_path / "figures/f.pdf").write_bytes(b"cut short")
    write(figure("f", calls, "two"))
    write(replace(figure("f", calls, "two"), size=(2, 2)))
    assert calls == ["one", "two", "two", "two"]

import json
import re
import sys
from html.parser import HTMLParser

import pytest
import spacy
from helpers import (
    QUESTIONS,
    TREEBANK,
    conllu,
    fit,
    make_doc,
    question,
    small_flags,
    small_pipeline,
)
from spacy.tokens import Doc

from spacy_mlparse import render
from spacy_mlparse.semantic.seq2tree.network import attention as tree_attention

MARKUP = """<script>alert(1)</script><img src=x onerror="f('&amp;')">"""
SPANISH = TREEBANK / "test/es_sample-ud-test.conllu"


class Page(HTMLParser):
    """Each element's tag, attributes and opening text."""

    def __init__(self, html):
        super().__init__()
        self.elements = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append({"tag": tag, "text": "", **dict(attributes)})

    def handle_data(self, data):
        if self.elements:
            self.elements[-1]["text"] += data.strip()

    def texts(self, **wanted):
        wanted = {name.rstrip("_"): value for name, value in wanted.items()}
        return [e["text"] for e in self.elements if wanted.items() <= e.items()]


def table_rows(html):
    rows = re.findall(r"(?s)<tr>(.*?)</tr>", html)
    return [Page(row).texts(tag="bdi") for row in rows]


def test_a_page_is_whole_and_shows_trees_forms_and_attention(
    mlparse, joined_model, write, tmp_path
):
    row = {"text": "Which soups contain garlic?", "translations": {"es": "¿Qué sopas llevan ajo?"}}
    path = write("q.jsonl", json.dumps(row))
    mlparse("parse", path, "--model", joined_model, "-o", tmp_path / "out.html")
    page = Page((tmp_path / "out.html").read_text())
    assert page.texts(class_="displacy-word") == ["Which", "soups", "contain", "garlic", "?"]
    assert page.texts(tag="code", dir="auto")[:4] == ["with", "dishes", "soup", "'garlic'"]
    assert page.texts(tag="caption") == ["Attention: en", "Attention: es"]
    links = [e[name] for e in page.elements for name in ("src", "href", "xlink:href") if name in e]
    assert all(link.startswith(("#", "data:")) for link in links) and not page.texts(tag="script")


def test_only_doubtful_arcs_are_marked_and_markup_stays_text():
    words, labels = [MARKUP[:18], "b", "c"], [MARKUP, "ROOT", "obj"]
    doc = Doc(spacy.blank("xx").vocab, words, heads=[1, 1, 1], deps=labels)
    doc[0]._.ml_head_prob, doc[2]._.ml_head_prob = 0.9, 0.4
    page = Page(render(doc)._repr_html_())
    assert page.texts(class_="displacy-label") == [MARKUP, "obj 40%"]
    assert page.texts(class_="displacy-word") == words and len(page.texts(class_="doubtful")) == 1
    assert not {"script", "img"} & {element["tag"] for element in page.elements}


def test_right_to_left_words_are_drawn_from_the_right():
    words = ["אני", "רואה", "חתול"]
    doc = Doc(spacy.blank("xx").vocab, words, heads=[1, 1, 1], deps=["nsubj", "ROOT", "obj"])
    page = Page(render([doc]))
    assert page.texts(class_="displacy-word") == words[::-1]
    assert page.texts(class_="displacy-label") == ["obj", "nsubj"]


def test_a_terminal_gets_the_table(mlparse, dep_model, write, monkeypatch):
    arguments = ("parse", write("a.txt", "Tom sleeps."), "--model", dep_model)
    table = mlparse(*arguments, "--to", "table")
    assert mlparse(*arguments) != table
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert mlparse(*arguments) == table


def test_attention_falls_on_each_sources_word_for_a_name(sem):
    doc = sem(make_doc(sem, "Which soups contain garlic?", "en", es="¿Qué sopas llevan ajo?"))
    found = sem.get_pipe("ml_semparser").attention(doc)
    peaks = [words[weights[-1].index(max(weights[-1]))] for words, weights in found.values()]
    assert peaks == ["garlic", "ajo"] and len(found["en"].weights) == 4
    doc._.logical_form = "unheard(of)"
    assert sem.get_pipe("ml_semparser").attention(doc) == {}


def test_attention_has_a_row_for_each_node_where_arities_vary():
    nlp, forms = small_pipeline("sem"), {"one": "f(g(a), b)", "two": "f(g(a, a), b, h())"}
    fit(nlp, [question(nlp, text, form) for text, form in forms.items()], steps=40)
    for text, size in (("one", 4), ("two", 6)):
        assert len(nlp.get_pipe("ml_semparser").attention(nlp(text))["en"].weights) == size


@pytest.mark.parametrize("combine", ["word", "sentence"])
def test_the_tree_decoders_attention_is_what_its_search_used(combine, monkeypatch):
    nlp = small_pipeline("sem-paper", {"combine": combine})
    example = question(nlp, "a b c", "f(g(x), y)", de="d e")
    fit(nlp, [example] * 2, steps=100)
    steps, weigh = [], tree_attention.weigh
    with monkeypatch.context() as patch:
        patch.setattr(
            tree_attention, "weigh", lambda *a, **k: steps.append(weigh(*a, **k)) or steps[-1]
        )
        doc = nlp(example.predicted)
    assert doc._.logical_form == "f(g(x), y)"
    # f is written in the first wave. In the third, y and then g; and in the fourth, x.
    used = [steps[wave][0, :, row].flatten() for wave, row in ((0, 0), (2, 1), (3, 1), (2, 0))]
    found = nlp.get_pipe("ml_semparser").attention(doc)
    for lang, positions in (("en", [3, 2, 1]), ("de", [7, 6])):
        for weights, wanted in zip(found[lang].weights, used, strict=True):
            assert weights == pytest.approx(wanted[positions].tolist(), abs=1e-5)


def test_the_report_counts_labels_and_confusions_and_shows_the_worst(
    mlparse, joined_model, write, tmp_path
):
    right = ("1 Ala _ PROPN _ _ 2 nsubj", "2 ma _ VERB _ _ 0 root", "3 kota _ NOUN _ _ 2 obj")
    right += ("4 . _ PUNCT _ _ 2 punct",)
    other = [row.replace(" obj", " <b>") for row in right]
    trees = write("a.conllu", conllu(*right, "", *other))
    forms = write("q.tsv", "Which soups contain garlic?\twithout(dishes(soup), 'garlic')\ten\n")
    report = tmp_path / "report.html"
    mlparse("evaluate", f"pl={trees}", forms, "--model", joined_model, "--report", report)
    rows, page = table_rows(report.read_text()), Page(report.read_text())
    assert ["obj", "1", "2", "50.00", "100.00", "66.67"] in rows
    assert ["<b>", "obj", "1"] in rows and ["without", "with", "1"] in rows
    assert page.texts(class_="text") == ["Ala ma kota .", "Which soups contain garlic?"]
    assert len(page.texts(class_="marked")) == 2 and not page.texts(tag="b")
    assert "also an input" in mlparse("evaluate", trees, "--report", trees, fails=True)


def test_the_reports_arcs_add_up_to_the_las_also_from_raw_text(mlparse, full_model, tmp_path):
    flags = ["--model", full_model, "--raw", "--json", "--report", tmp_path / "report.html"]
    scores = json.loads(mlparse("evaluate", f"en={SPANISH}", *flags))["en"]
    rows = [row for row in table_rows((tmp_path / "report.html").read_text()) if len(row) == 6]
    sizes = [int(row[1]) + int(row[2]) for row in rows]
    mean = sum(size * float(row[5]) for size, row in zip(sizes, rows, strict=True)) / sum(sizes)
    assert scores["words"] < 100 and mean == pytest.approx(scores["las"], abs=0.01)


def test_learning_curves_go_on_when_a_run_resumes(mlparse, tmp_path):
    flags = ["--train", QUESTIONS / "test.tsv", *small_flags("sem"), "--training.eval_frequency=2"]
    for steps in (2, 4):
        mlparse("train", tmp_path, *flags, f"--training.max_steps={steps}", "--resume")
    html = (tmp_path / "curves.html").read_text()
    assert [row[0] for row in table_rows(html) if row] == ["2", "4"]
    lines = [e["points"].split() for e in Page(html).elements if e["tag"] == "polyline"]
    assert [len(points) for points in lines] == [2] * 6  # The mean, four languages and the loss.

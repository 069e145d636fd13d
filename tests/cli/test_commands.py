import gzip
import io
import json

import pytest
import spacy
from helpers import QUESTIONS, TREEBANK, assert_valid_conllu, conllu
from udtools import udeval

SPANISH = TREEBANK / "test/es_sample-ud-test.conllu"
FORM = "with(dishes(soup), 'garlic')"


def test_parse_turns_standard_input_into_valid_conllu(mlparse, dep_model, write, monkeypatch):
    text = "Ala ma kota. Kot\nśpi.\n\nTom sleeps."
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    printed = mlparse("parse", "--model", dep_model)
    assert_valid_conllu(write("out.conllu", printed))
    texts = [line[9:] for line in printed.splitlines() if line.startswith("# text")]
    assert texts == ["Ala ma kota.", "Kot śpi.", "Tom sleeps."]


def test_parse_keeps_given_words_and_evaluate_agrees_with_the_official_scorer(
    mlparse, dep_model, tmp_path
):
    # The wrong language makes for mistakes to count.
    mlparse("parse", SPANISH, "--model", dep_model, "--lang", "pl", "-o", tmp_path / "out.conllu")
    files = [SPANISH, tmp_path / "out.conllu"]
    given, parsed = ([row.split("\t")[:3] for row in f.read_text().splitlines()] for f in files)
    assert given == parsed
    official = udeval.evaluate(*(udeval.load_conllu_file(str(file)) for file in files))
    scores = json.loads(mlparse("evaluate", f"pl={SPANISH}", "--model", dep_model, "--json"))["pl"]
    assert scores["ufeats"] < 100
    for metric in ("UAS", "LAS", "UPOS", "UFeats", "MLAS"):
        assert scores[metric.lower()] == pytest.approx(100 * official[metric].f1)


def test_raw_scores_are_those_of_the_official_scorer(mlparse, full_model, write, tmp_path):
    texts = [line[9:] for line in SPANISH.read_text().splitlines() if line.startswith("# text")]
    raw = "\n\n".join(" ".join(texts[start : start + 10]) for start in range(0, len(texts), 10))
    # The wrong language makes for mistakes to count.
    parsed = write(
        "out.conllu", mlparse("parse", f"en={write('a.txt', raw)}", "--model", full_model)
    )
    assert_valid_conllu(parsed)
    official = udeval.evaluate(*(udeval.load_conllu_file(str(file)) for file in (SPANISH, parsed)))
    printed = mlparse("evaluate", f"en={SPANISH}", "--model", full_model, "--raw", "--json")
    scores = json.loads(printed)["en"]
    assert scores["words"] < 100 and scores["lemmas"] < 100
    for metric in ("Tokens", "Sentences", "Words", "Lemmas", "UPOS", "LAS", "BLEX"):
        assert scores[metric.lower()] == pytest.approx(100 * official[metric].f1)


def test_given_lemmas_are_replaced_unless_they_are_to_be_kept(mlparse, full_model, write):
    rows = ("1 Ala x", "2 ma x", "3 kota x")
    arguments = ("parse", f"pl={write('a.conllu', conllu(*rows))}", "--model", full_model)
    assert "\tkota\tkot\t" in mlparse(*arguments)
    assert "\tkota\tx\t" in mlparse(*arguments, "--keep-tags")


def test_parse_adds_forms_to_rows_and_keeps_their_other_fields(mlparse, sem_model, write):
    rows = [
        {"text": "Which soups contain garlic?", "user": 7, "form": "stale()"},
        {"text": "", "form": "stale()"},
        {"text": "Which soups contain garlic?", "translations": {"es": "¿Qué sopas llevan ajo?"}},
    ]
    path = write("q.jsonl", "\n".join(map(json.dumps, rows)))
    found = list(map(json.loads, mlparse("parse", path, "--model", sem_model).splitlines()))
    assert [row["form"] for row in found] == [FORM, None, FORM]
    assert found[0]["user"] == 7


def test_workers_keep_the_order(mlparse, sem_model, write):
    path = write("q.txt", "".join(f"I have {n} minutes.\n" for n in range(300)))
    printed = mlparse("parse", path, "--model", sem_model, "--workers", 2)
    assert [
        json.loads(row)["text"] for row in printed.splitlines()
    ] == path.read_text().splitlines()


def test_the_table_shows_both_parses_and_no_control_characters(mlparse, joined_model, write):
    path = write("q.txt", "Which soups contain garlic?\n\n\x1b[2J")
    printed = mlparse("parse", path, "--model", joined_model, "--to", "table")
    assert FORM in printed and "punct" in printed and "\x1b" not in printed


def test_a_bad_row_is_named_and_leaves_no_output(mlparse, sem_model, write, tmp_path):
    path = write("q.jsonl", '{"text": "a"}\n{"text": "b", "lang": "?"}\n')
    message = mlparse("parse", path, "--model", sem_model, "-o", tmp_path / "out", fails=True)
    assert "q.jsonl, line 2: Expected a language code" in message
    assert list(tmp_path.iterdir()) == [path]


def test_an_input_is_not_overwritten(mlparse, dep_model, write):
    path = write("a.txt", "Tom sleeps.")
    assert "also an input" in mlparse("parse", path, "--model", dep_model, "-o", path, fails=True)
    assert path.read_text() == "Tom sleeps."


def test_evaluate_scores_both_parsers_by_language(mlparse, joined_model):
    files = [TREEBANK / "test", QUESTIONS / "test.tsv", "--model", joined_model]
    scores = json.loads(mlparse("evaluate", *files, "--json"))
    assert {lang: "las" in row for lang, row in scores.items()} == {
        "en": True,
        "es": True,
        "pl": True,
        "de": False,
    }
    assert all(60 < row["exact_match"] <= 100 for row in scores.values())
    assert f"{scores['de']['exact_match']:.2f}" in mlparse("evaluate", *files)


def test_evaluate_from_raw_text_and_from_several_sources(mlparse, joined_model, write):
    flags = ["--model", joined_model, "--json"]
    # A word with a space in it, which only the gold tokens keep whole.
    extra = "# text = Nueva York\n1\tNueva York\t_\tPROPN\t_\t_\t0\troot\t_\t_\n\n"
    path = write(SPANISH.name, SPANISH.read_text(encoding="utf-8") + extra)
    raw = json.loads(mlparse("evaluate", path, "--raw", *flags))["es"]
    assert raw["sentences"] > 90 and 100 > raw["words"] > 90
    together = json.loads(mlparse("evaluate", QUESTIONS / "test.tsv", "--multi-source", *flags))
    assert list(together) == ["de+en+es+pl"]


def test_convert_takes_a_treebank_through_a_docbin_without_loss(mlparse, tmp_path):
    mlparse("convert", SPANISH, "-o", tmp_path / "a.spacy")
    mlparse("convert", tmp_path / "a.spacy", "-o", tmp_path / "a.conllu.gz")
    assert gzip.decompress((tmp_path / "a.conllu.gz").read_bytes()) == SPANISH.read_bytes()


def test_convert_gives_aligned_files_shared_ids(mlparse, write):
    english, german = write("en.txt", "a\tf(a)\n"), write("de.txt", "b\tf(a)\n")
    printed = mlparse("convert", f"en={english}", f"de={german}", "--aligned")
    assert list(map(json.loads, printed.splitlines())) == [
        {"text": "a", "form": "f(a)", "lang": "en", "id": "1"},
        {"text": "b", "form": "f(a)", "lang": "de", "id": "1"},
    ]


@pytest.mark.parametrize("source", [SPANISH, QUESTIONS / "test.tsv"], ids=["trees", "forms"])
def test_train_picks_the_parser_for_a_docbin(mlparse, source, tmp_path):
    mlparse("convert", source, "-o", tmp_path / "a.spacy")
    mlparse("train", tmp_path, "--train", tmp_path / "a.spacy", "--training.max_steps", 1)
    nlp = spacy.load(tmp_path / "model-best")
    for_trees = ["ml_segmenter", "ml_depparser", "ml_lemmatizer"]
    assert nlp.pipe_names == (for_trees if source == SPANISH else ["ml_semparser"])
    assert all("es" in pipe.languages for _, pipe in nlp.pipeline)


def test_a_missing_model_gets_a_message(mlparse):
    assert "neither a trained" in mlparse("parse", SPANISH, "--model", "missing", fails=True)


def test_converting_an_empty_treebank_is_refused(mlparse, write):
    assert "has no sentences" in mlparse("convert", write("a.conllu", "\n"), fails=True)


def test_languages_are_listed_with_what_the_meta_records(mlparse, dep_model, tmp_path):
    nlp = spacy.load(dep_model)
    nlp.meta.update(training_words={"pl": 1200})
    nlp.meta.update(performance={"conll_per_lang": {"es": {"las": 0.5}, "pl": {"las": 0.875}}})
    nlp.to_disk(tmp_path)
    lines = mlparse("languages", "--model", tmp_path).strip().splitlines()
    assert [line.split() for line in lines[2:]] == [
        ["en", "English", "-", "-"],
        ["es", "Spanish", "-", "50.00"],
        ["pl", "Polish", "1200", "87.50"],
    ]
    polish = json.loads(mlparse("languages", "--model", tmp_path, "--json"))[2]
    assert polish == {"code": "pl", "name": "Polish", "training_words": 1200, "las": 87.5}


def test_convert_reads_chosen_columns_and_a_conll_file_with_bio_tags(mlparse, write):
    path = write("a.csv", "answer,ask\nf(a),Which?\n")
    assert "--text-column" in mlparse("convert", write("b.csv", "form,ask\nf(a),b\n"), fails=True)
    printed = mlparse("convert", path, "--text-column", "ask", "--form-column", "answer")
    assert json.loads(printed) == {"text": "Which?", "form": "f(a)"}
    tagged = "# intent = go\n1\tto\tgo\tO\n2\tRome\tgo\tB-city\n"
    assert "Rome" in json.loads(mlparse("convert", write("a.conll", tagged)))["form"]

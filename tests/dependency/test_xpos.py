import pickle

from helpers import fit, small_pipeline, to_conllu, tree_examples

from spacy_mlparse.dependency.xpos import XposTagger, count_xpos, extend_tables, learn_table
from spacy_mlparse.ud.sentence import Word


def table(*rows):
    words = [Word(f, upos=u, feats=m, xpos=x) for f, u, m, x, n in rows for _ in range(n)]
    return learn_table(count_xpos(words))


PENN = table(
    ("dog", "NOUN", "Number=Sing", "NN", 9),
    ("dogs", "NOUN", "Number=Plur", "NNS", 1),
    ("cat", "NOUN", "Number=Sing", "JJ", 1),
    ("not", "PART", "", "RB", 5),
    ("to", "PART", "", "TO", 3),
)


def test_the_narrowest_rule_decides_and_a_slip_makes_none():
    forms, upos = ["cats", "cat", "ox", "To", "not", "oh"], [*["NOUN"] * 3, "PART", "PART", "INTJ"]
    feats = ["Number=Plur", "Number=Sing", "Case=Gen", "", "", ""]
    tagger = XposTagger({"en": PENN})
    assert tagger("en", forms, upos, feats) == ["NNS", "NN", "NN", "TO", "RB", None]
    assert tagger("de", forms, upos, feats) == [None] * 6


def test_a_few_new_words_replace_a_table_only_with_another_tag_set():
    same, other = (table(("dog", "NOUN", "", tag, 1)) for tag in ("NN", "S"))
    assert extend_tables({"en": PENN}, {"en": same, "de": same}) == {"en": PENN, "de": same}
    assert extend_tables({"en": PENN}, {"en": other})["en"] is other


def test_a_parser_sets_and_exports_the_tags_of_its_treebank():
    nlp = small_pipeline("dep")
    examples = tree_examples(nlp, "en", 8)
    for token in (token for example in examples for token in example.reference):
        token.tag_ = f"x{token.pos_}"
    stored = fit(nlp, examples, steps=2).to_bytes()
    doc = pickle.loads(pickle.dumps(small_pipeline("dep").from_bytes(stored)))("Dogs bark.")
    assert [token.tag_ for token in doc] == [f"x{token.pos_}" for token in doc]
    assert f"\t{doc[0].pos_}\t{doc[0].tag_}\t" in to_conllu([doc])

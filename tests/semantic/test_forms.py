import pytest
from helpers import real_data
from hypothesis import given
from hypothesis import strategies as st

from spacy_mlparse import MLParseError
from spacy_mlparse.semantic.forms import NOTATIONS, Node, read_form, recognize_notation
from spacy_mlparse.semantic.rows import read_rows
from spacy_mlparse.semantic.scores import COMMUTATIVE, forms_match

leaves = st.sampled_from(["a", "$0", "'new york'", '"x, (y)"', "o'hare", "_"]).map(Node)
trees = st.recursive(
    leaves,
    lambda below: st.builds(
        Node, st.sampled_from(["f", "loc:t"]), st.lists(below, max_size=3).map(tuple), st.just(True)
    ),
    max_leaves=12,
)


@given(trees, st.sampled_from(sorted(NOTATIONS)))
def test_a_written_tree_reads_back(tree, notation):
    assert read_form(notation, NOTATIONS[notation].write(tree)) == tree


@pytest.mark.parametrize(
    "form, root, arguments",
    [
        ("route(town('new bern', _), 3)", "route", ["town", "3"]),
        ("route(town(a,b),3)", "route", ["town", "3"]),
        ("(lambda $0 e (town $0))", "lambda", ["$0", "e", "town"]),
        ("lambda $0 e ( town $0 )", "lambda", ["$0", "e", "town"]),
    ],
)
def test_the_notation_is_recognised(form, root, arguments):
    notation = recognize_notation([form])
    tree = read_form(notation, form)
    assert (tree.label, [child.label for child in tree.children]) == (root, arguments)
    assert NOTATIONS[notation].write(tree) == form


@pytest.mark.parametrize(
    "form, message",
    [("f(a", "open"), ("f(a))", "closes"), ("f(a b)", "comma"), ("f(" * 5000 + ")" * 5000, "most")],
    ids=range(4),
)
def test_a_bad_form_is_refused(form, message):
    with pytest.raises(MLParseError, match=message):
        read_form("calls", form)


@pytest.mark.parametrize(
    "gold, found, matches",
    [
        ("(f (and (g a) (or b c)))", "(f (and (or c b) (g a)))", True),
        ("(f a b)", "(f b a)", False),
        ("(and a a b)", "(and a b b)", False),
        ("(lambda $0 (f $0))", "(lambda $1 (f $1))", False),
    ],
)
def test_exact_match_ignores_only_the_order_under_and_and_or(gold, found, matches):
    assert forms_match(gold, found, "sexpr", COMMUTATIVE) == matches


@pytest.mark.parametrize("corpus", ["geo-paper", "atis-paper"])
def test_the_papers_forms_read_and_print_unchanged(corpus):
    forms = [row.form for row in read_rows(real_data() / "sem" / corpus / "en" / "train.txt")]
    notation = recognize_notation(forms)
    assert [NOTATIONS[notation].write(read_form(notation, form)) for form in forms] == forms

from itertools import permutations

import pytest
import torch
from helpers import BILSTM, adamw, fit, network_of, small_pipeline, tree_examples
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_config, registry

from spacy_mlparse import MLParseError
from spacy_mlparse.dependency.features import RESERVED, ROOT, UNKNOWN, Featurizer
from spacy_mlparse.dependency.letters import plain_letter
from spacy_mlparse.dependency.network.arcs import sums_between
from spacy_mlparse.dependency.network.readers import Characters, Filters
from spacy_mlparse.dependency.network.taggers import BiLSTMTagger
from spacy_mlparse.dependency.network.tags import TagPredictor
from spacy_mlparse.dependency.tags import IGNORED
from spacy_mlparse.dependency.targets import Instance
from spacy_mlparse.nn.blocks import GatedConvolution
from spacy_mlparse.nn.tagger import ConvAttentionTagger
from spacy_mlparse.nn.tensors import as_tensors
from spacy_mlparse.papers.dependency.network import FilterbankReader
from spacy_mlparse.util.presets import PRESETS, default_settings
from spacy_mlparse.util.text import fold

MODULES = {
    "reader": ["reader"],
    "tagger": ["tagger"],
    "tag_predictor": ["tag_predictor"],
    "parser": ["scorer", "labeller"],
}
TABLE_2 = [
    [],
    ["parser"],
    ["tagger", "parser"],
    ["tagger", "tag_predictor", "parser"],
    ["reader", "tagger", "tag_predictor", "parser"],
]


def bilingual(**model):
    nlp = small_pipeline("dep-paper", model)
    english, polish = tree_examples(nlp, "en", 8), tree_examples(nlp, "pl", 8)
    return fit(nlp, english + polish, steps=0), english, polish


def loss_of(nlp, examples):
    pipe, network = nlp.get_pipe("ml_depparser"), network_of(nlp)
    items = [item for example in examples for item in pipe.training_items(example)]
    batch = pipe.vocabulary.make_batch(list(map(Instance.of, pipe.numbered(items))), "cpu")
    return network.loss(as_tensors(batch, "cpu"))


def spell(featurizer, words):
    spellings, rows = featurizer.spell(words)
    return as_tensors(spellings, "cpu"), rows


def featurizer_of(nlp):
    return nlp.get_pipe("ml_depparser").vocabulary.featurizer


def read(nlp, words):
    spellings, rows = spell(featurizer_of(nlp), words)
    return network_of(nlp).reader.of(0)(spellings)[rows]


@pytest.mark.parametrize("shared", TABLE_2, ids="+".join)
def test_training_one_language_changes_only_the_shared_parts_of_another(shared):
    nlp, english, polish = bilingual(shared=shared)
    optimizer = adamw()
    nlp.update(polish, sgd=optimizer)  # Momentum from this must not move the idle Polish parts.

    def polish_weights(part):
        modules = (getattr(network_of(nlp), name).of(1) for name in MODULES[part])
        return torch.cat([p.detach().flatten() for module in modules for p in module.parameters()])

    before = {part: polish_weights(part) for part in MODULES}
    nlp.update(english, sgd=optimizer)
    assert [p for p in MODULES if not torch.equal(before[p], polish_weights(p))] == shared


@pytest.mark.parametrize(
    "shared, rate, moves",
    [(TABLE_2[-1], 1.0, True), (TABLE_2[-1], 0.0, False), (["reader"], 1.0, False)],
)
def test_language_dropout_trains_other_languages_ids_only_if_all_is_shared(shared, rate, moves):
    nlp, english, _ = bilingual(shared=shared, language_dropout=rate)
    nlp.update(english * 4, sgd=False)
    polish_bos_and_eos = network_of(nlp).reader.of(1).filters.fences.weight.grad[2:]
    assert bool(polish_bos_and_eos.any()) == moves


def test_a_shared_reader_tells_languages_apart_by_their_bos_and_eos():
    english, polish, capital = read(bilingual()[0], [(0, "to"), (1, "to"), (0, "To")])
    assert not torch.equal(english, polish)
    assert torch.allclose(english, capital)


@pytest.mark.parametrize("is_padded", [False, True])
def test_the_filters_equal_a_convolution_over_each_word_alone(is_padded):
    network = network_of(nlp := bilingual(init_std=0.5)[0])
    spellings, _ = spell(featurizer_of(nlp), [(0, "kitchen"), (1, "a"), (0, "the")])
    spellings = spellings._replace(runs=None) if is_padded else spellings
    filters = network.reader.of(0).filters
    table = filters.table()
    for letters, found in zip(spellings.letters.tolist(), filters(spellings), strict=True):
        expected = []
        for size, bank in zip(filters.sizes, filters.banks, strict=True):
            padded = [0] * ((size - 1) // 2) + list(filter(None, letters)) + [0] * (size // 2)
            kernel = bank.weight.unflatten(1, (size, -1)).mT
            expected.append(torch.conv1d(table[padded].T[None], kernel, bank.bias).amax(2))
        assert torch.allclose(found, torch.cat(expected, 1)[0], atol=1e-5)


@given(
    st.lists(st.tuples(st.integers(0, 1), st.text("abAé\u0301İ𝒳")), min_size=1), st.integers(1, 7)
)
def test_spellings_equal_those_of_a_loop(words, most):
    known = ["b", "é", "𝒳", "a"]
    inventory = {"characters": known, "languages": ["en", "pl"], "words": []}
    spellings, rows = spell(Featurizer(inventory, max_chars=most, routes=[0, 0]), words)
    for (language, form), letters in zip(words, spellings.letters[rows].tolist(), strict=True):
        form, kept, bos = fold(form), (most - 1) // 2, RESERVED + len(known) + 2 * language
        form = form if len(form) <= most else form[:kept] + form[kept - most :]
        inner = [RESERVED + known.index(c) if c in known else UNKNOWN for c in form] or [ROOT]
        assert list(filter(None, letters)) == [bos, *inner, bos + 1]


def test_he_init_lets_differences_between_words_through_the_papers_reader():
    def spread(he_init):
        torch.manual_seed(0)
        inventory = {"characters": list("abcdef"), "languages": ["en"], "words": []}
        sizes = {"char_width": 15, "filters": [40, 80], "width": 128, "depth": 3, "max_chars": 9}
        reader = FilterbankReader(inventory, **sizes, he_init=he_init)
        words = [(0, word) for word in ("ace", "bad", "fed", "cab", "deaf")]
        vectors = reader(spell(Featurizer(inventory, max_chars=9, routes=[0]), words)[0])
        return vectors.std(0).norm() / vectors.mean(0).norm()

    assert spread(True) > 2 * spread(False)


def test_the_papers_filters_and_characters_start_as_small_as_the_authors():
    torch.manual_seed(0)
    inventory = {"characters": list("abcdef"), "languages": ["en"], "words": []}
    preset = load_config(PRESETS["dep-paper"])["components"]["ml_depparser"]["model"]["reader"]
    filters = FilterbankReader(
        inventory, **registry.resolve({"reader": preset})["reader"].settings
    ).filters
    for weights in (filters.table(), *(bank.weight for bank in filters.banks)):
        assert weights.std().item() == pytest.approx(0.01, rel=0.2)
    assert not any(bank.bias.any() for bank in filters.banks)


def test_sums_between_equal_a_loop():
    ends, passed = torch.randn(2, 2, 6, 3, generator=torch.Generator().manual_seed(0))
    found = sums_between(ends, passed, torch.ones(6, 6).bool().triu(1))
    for i, j in permutations(range(6), 2):
        expected = (ends[:, i, None] * passed[:, min(i, j) + 1 : max(i, j)]).sum((1, 2))
        torch.testing.assert_close(found[:, i, j], expected)


def test_a_gated_convolution_mixes_only_a_sentences_own_neighbours():
    torch.manual_seed(0)
    layer, states = GatedConvolution(3), torch.randn(2, 8, 3)
    gates, values = layer.project(states).chunk(2, dim=2)
    mixed = torch.conv1d(values.mT, layer.taps.T[:, None], padding=2, groups=3).mT
    expected = layer.output(torch.nn.functional.silu(gates) * mixed)
    torch.testing.assert_close(layer(states, None, torch.ones(2, 8, 1)), expected)


@pytest.mark.parametrize("kind", [BiLSTMTagger, ConvAttentionTagger])
def test_padding_changes_no_state_of_a_tagger(kind):
    torch.manual_seed(0)
    tagger = kind(8, width=8, depth=3, word_dropout=0.0, dropout=0.0).eval()
    for norm in tagger.norms:
        torch.nn.init.normal_(norm.bias)
    words = torch.randn(2, 7, 8)
    padded, alone = tagger(words, torch.tensor([7, 3])), tagger(words[1:, :3], torch.tensor([3]))
    torch.testing.assert_close(padded[-1][1:, :3], alone[-1])


def test_the_loss_at_zero_weights_is_that_of_uniform_guesses():
    nlp, english, _ = bilingual()
    network, example = network_of(nlp), english[0]
    assert all(token._.ml_words is None for token in example.reference)
    for parameter in network.parameters():
        parameter.data.zero_()
    words = len(example.reference)
    categories = [tag.partition("=")[0] for tag in network.inventory["tags"]]
    choices = torch.tensor([categories.count(name) for name in set(categories)])
    expected = (
        0.6 * words * torch.tensor(words).log()
        + 0.4 * (words - 1) * torch.tensor(len(network.inventory["labels"])).log()
        + 1.0 * words * choices.log().mean()
        + (words - 1) * torch.tensor(2).log()  # The sentence finder.
    )
    assert loss_of(nlp, [example]).item() == pytest.approx(expected.item(), rel=1e-5)


def test_without_the_tag_predictor_no_tags_are_set():
    doc = bilingual(tag_layer=None)[0]("Tom sleeps.")
    assert doc.has_annotation("DEP") and not doc.has_annotation("POS")


def test_the_paper_network_learns():
    nlp = small_pipeline("dep-paper", {"tagger.dropout": 0.0, "labeller.dropout": 0.0})
    examples = tree_examples(nlp, "en", 6)
    assert fit(nlp, examples, steps=150).evaluate(examples)["conll_las"] > 0.9


def test_the_untrained_paper_reader_tells_words_apart_clearly_enough_to_learn():
    sizes = {"reader.filters": [50, 100, 150], "reader.width": 512, "reader.depth": 3}
    vectors = read(bilingual(**sizes)[0], [(0, "the"), (0, "kitchen")])
    # With a deviation of 0.01 in every layer it is about 1e-6, and nothing is learned.
    assert (vectors[0] - vectors[1]).abs().max() > 5e-4


def test_the_paper_preset_has_the_papers_sizes():
    model = default_settings("dep-paper", "ml_depparser")["model"]
    assert sum(model["reader"]["filters"]) == 1050
    widths = [model[part]["width"] for part in ("reader", "tagger", "scorer", "labeller")]
    assert widths == [512, 548, 384, 256]


def test_a_misspelt_shared_part_is_refused():
    with pytest.raises(MLParseError, match="`shared` must be one of reader"):
        bilingual(shared=["raeder"])


def test_a_sentence_padded_beside_a_far_longer_one_gets_finite_gradients():
    nlp = small_pipeline("dep", BILSTM)
    network = network_of(fit(nlp, tree_examples(nlp, "en", 8), steps=0))
    for layer in network.tagger.of(0).layers:
        cell_weights = layer.weight_hh_l0_reverse.data.chunk(4)[2]
        cell_weights.copy_(8 * torch.eye(len(cell_weights)))  # The zero state is now unstable.
    docs = [Doc(nlp.vocab, ["map"] * n, heads=[0] * n, deps=["obj"] * n) for n in (200, 20)]
    for doc in docs:
        doc._.ml_lang = "en"
    loss_of(nlp, [Example(doc, doc) for doc in docs]).backward()
    assert all(p.grad.isfinite().all() for p in network.parameters() if p.grad is not None)


@pytest.mark.parametrize("spellings", ["zžżжз", "vwвў", "lłľлљ", "αάᾷ", "eéěёеэ", "jйј"])
def test_spellings_of_one_sound_share_a_letter(spellings):
    assert {plain_letter(character) for character in spellings} == {spellings[0]}


def test_learning_a_character_moves_only_those_with_its_plain_letter():
    characters = Characters(["ž", "a", "ж", "z"], 4, share_letters=True)
    before = characters().detach()
    characters()[RESERVED + 2].sum().backward()
    torch.optim.SGD(characters.parameters(), lr=1).step()
    moved = (characters() != before).any(1)
    assert moved[RESERVED:].tolist() == [True, False, True, True]


def test_pooling_by_table_rows_gives_the_values_and_gradients_of_the_plain_convolution():
    torch.manual_seed(0)
    inventory = {"languages": ["en"], "characters": list("abcdefgh"), "words": []}
    filters = Filters(inventory, char_width=4, counts={1: 3, 2: 5, 5: 16}, max_chars=6)
    words = [(0, form) for form in ("bad", "", "cab", "a", "deadbeef", "fedcb")]
    spellings, _ = spell(Featurizer(inventory, max_chars=6, routes=[0]), words)
    weights, found = torch.randn(len(words), filters.width), []
    for words_given in (spellings, spellings._replace(runs=())):
        values = filters(words_given)
        found.append((values, torch.autograd.grad((values * weights).sum(), filters.parameters())))
    torch.testing.assert_close(*found)


def test_the_tag_loss_is_the_sum_of_each_categorys_cross_entropy():
    torch.manual_seed(0)
    members, scores = [[0, 3, 4], [1, 2]], 8 * torch.randn(3, 5)
    right, teacher = torch.tensor([[3, 1], [IGNORED, 2], [0, IGNORED]]), torch.rand(3, 5)
    logs = torch.empty_like(scores)
    for tags in members:
        logs[:, tags] = scores[:, tags].log_softmax(1)
    gold, predictor = -logs[[0, 0, 1, 2], [3, 1, 2, 0]].sum(), TagPredictor(2, members)
    torch.testing.assert_close(predictor.loss(scores, right, None), gold)
    torch.testing.assert_close(
        predictor.loss(scores, right, teacher), gold - (teacher * logs).sum()
    )

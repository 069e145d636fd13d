import json
import shutil

import numpy as np
import pytest
import torch
from helpers import needs_encoder

from spacy_mlparse import MLParseError
from spacy_mlparse.encoding.pieces import PieceSplitter
from spacy_mlparse.encoding.sentences import sentence_encoder
from spacy_mlparse.forms.tokens import tokenize
from spacy_mlparse.util.presets import default_settings


def words_of(text):
    return [token[1:] for token in tokenize(text)]


def test_a_word_has_the_pieces_that_overlap_it():
    pieces = ["<unk>", "▁", "▁go", "es", ",", "▁今天", "热", "?"]
    split = PieceSplitter(pieces, [-1.0] * len(pieces), 0)
    found, ranges = split.in_text(words_of("goes,  今天热?"))
    assert [pieces[n] for n in found] == ["▁go", "es", ",", "▁今天", "热", "?"]
    assert ranges == [(0, 2), (3, 4), (3, 4), (4, 5)]


@pytest.mark.parametrize(
    "words", [[], [("\u200b", " ")], [("a" * 10**5, "." * 10**5)], [("¨", "")]]
)
def test_odd_words_get_vectors(tiny_xlmr, words):
    (found,) = sentence_encoder(tiny_xlmr[0], "", [1])([words], "cpu", "auto")
    assert found.shape == (1 + len(words), 64) and np.isfinite(found).all()


def test_a_bert_gives_the_library_s_states(tiny_xlmr, tmp_path):
    from transformers import BertConfig, BertModel

    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    torch.manual_seed(0)
    model = BertModel(BertConfig(vocab_size=70, num_hidden_layers=3, **sizes)).eval()
    model.save_pretrained(tmp_path)
    shutil.copy(f"{tiny_xlmr[0]}/tokenizer.json", tmp_path)
    encoder, words = sentence_encoder(str(tmp_path), "", [1, 3]), words_of("the cat?")
    pieces, _ = encoder.split.in_text(words)
    states = model(torch.tensor([[0, *pieces, 2]]), output_hidden_states=True).hidden_states
    states = torch.cat([states[1], states[3]], dim=2)[0].detach()
    expected = torch.stack([states.mean(0), states[1], states[2:5].mean(0)])
    assert np.allclose(encoder([words], "cpu", "float32")[0], expected, atol=1e-5)


def test_a_long_text_is_read_in_parts(tiny_xlmr):
    texts = [[("the", " ")] * n for n in (100, 38)]
    found, first = sentence_encoder(tiny_xlmr[0], "", [2])(texts, "cpu", "int8")
    assert len(found) == 101 and (found[39:77] == first[1:]).all()


def test_unsuitable_encoders_are_refused(tiny_xlmr, tmp_path):
    with pytest.raises(MLParseError, match="`layers` must be from 1 to 3"):
        sentence_encoder(tiny_xlmr[0], "", [2, 4])
    shutil.copytree(tiny_xlmr[0], folder := tmp_path / "wordpieces")
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": {"a": 0}}}))
    with pytest.raises(MLParseError, match="kind of vocabulary"):
        sentence_encoder(str(folder), "", [1])([[("a", "")]], "cpu", "float32")


@needs_encoder
def test_the_preset_s_encoder_agrees_with_the_library():
    from transformers import AutoModel, AutoTokenizer

    settings = default_settings("sem-encoder", "ml_semparser")["model"]["encoder"]
    name, revision = settings["name"], settings["revision"]
    tokenizer, model = (
        c.from_pretrained(name, revision=revision) for c in (AutoTokenizer, AutoModel)
    )
    for text in ("Weck mich um 7:30, bitte!", "今天会下雪吗？"):
        expected = model(**tokenizer(text, return_tensors="pt"))[0][0].mean(0).detach().numpy()
        (found,) = sentence_encoder(name, revision, [12])([words_of(text)], "cpu", "int8")
        assert np.linalg.norm(found[0] - expected) < 0.1 * np.linalg.norm(expected)

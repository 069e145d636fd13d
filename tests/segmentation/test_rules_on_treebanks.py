"""The rules that have word lists, against treebanks that those lists were not written from."""

import pytest
from helpers import real_data

from spacy_mlparse.segmentation.rules import follows_abbreviation
from spacy_mlparse.ud.conllu import read_conllu


def running_text(*patterns):
    """The files' text, and by offset each token with whether it starts a sentence."""
    pieces, tokens, offset = [], {}, 0
    for path in (path for pattern in patterns for path in sorted(real_data().glob(pattern))):
        for sentence in read_conllu(path):
            for token in sentence.tokens:
                tokens[offset] = token, token is sentence.tokens[0]
                has_space = token.space_after or token is sentence.tokens[-1]
                pieces.append(token.surface.form + " " * has_space)
                offset += len(pieces[-1])
    return "".join(pieces), tokens


def assert_precise(verdicts, *, at_least, share):
    assert len(verdicts) >= at_least and sum(verdicts) >= share * len(verdicts), sum(verdicts)


@pytest.mark.parametrize("lang, treebank", [("en", "English-EWT"), ("de", "German-GSD")])
def test_no_sentence_starts_where_an_abbreviation_is_taken_to_go_on(lang, treebank):
    text, tokens = running_text(f"ud/*/UD_{treebank}/*dev.conllu.gz")
    found = [
        not is_start
        for offset, (_, is_start) in tokens.items()
        if not text[offset].islower() and follows_abbreviation(text, offset, lang)
    ]
    assert_precise(found, at_least=10, share=0.9)

"""The scores of the CoNLL 2018 shared task, per language.

Unlike spaCy's, they count punctuation and ignore the subtypes of labels. Each is an F1 score.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from ..util.metrics import calibration_error
from ..util.text import compose
from .alignment import TextSpans, WordSpan, align
from .sentence import Sentence, Word

WORD_METRICS = ("words", "upos", "xpos", "ufeats", "alltags", "lemmas", "uas", "las")
CONTENT_METRICS = ("clas", "mlas", "blex")
METRICS = ("tokens", "sentences", *WORD_METRICS, *CONTENT_METRICS)

# fmt: off
FUNCTION_LABELS = frozenset({"aux", "case", "cc", "clf", "cop", "det", "mark"})
CONTENT_LABELS = frozenset({
    "acl", "advcl", "advmod", "amod", "appos", "ccomp", "compound", "conj", "csubj", "dep",
    "discourse", "dislocated", "expl", "fixed", "flat", "goeswith", "iobj", "list", "nmod", "nsubj",
    "nummod", "obj", "obl", "orphan", "parataxis", "reparandum", "root", "vocative", "xcomp",
})
UNIVERSAL_FEATURES = frozenset({
    "Abbr", "Animacy", "Aspect", "Case", "Definite", "Degree", "Evident", "Foreign", "Gender",
    "Mood", "Number", "NumType", "Person", "Polarity", "Polite", "Poss", "PronType", "Reflex",
    "Tense", "VerbForm", "Voice",
})
# fmt: on


def main_label(word: Word) -> str:
    """Return the word's dependency label without its subtype: `nmod` for `nmod:poss`."""
    return (word.deprel or "").partition(":")[0]


def _label(span: WordSpan) -> str:
    """Return the `main_label` of a span's word."""
    return main_label(span.word)


def has_same_head(gold: WordSpan, system: WordSpan, alignment: Mapping[WordSpan, WordSpan]) -> bool:
    """Return whether two aligned words both attach to the root, or have aligned heads.

    Args:
        gold: The gold word.
        system: The system word that is aligned with it.
        alignment: The system word for each aligned gold word.
    """
    if gold.head is None:
        return gold.word.head == system.word.head == 0
    return gold.head in alignment and alignment[gold.head] is system.head


@lru_cache(maxsize=2**14)
def _universal(feats: str | None) -> frozenset[str]:
    """Return the `Name=Value` pairs of a FEATS string that are universal features."""
    pairs = (feats or "").split("|")
    return frozenset(pair for pair in pairs if pair.partition("=")[0] in UNIVERSAL_FEATURES)


def _morphosyntax(span: WordSpan) -> tuple:
    """Return what MLAS compares of a function word: its label, UPOS and universal features."""
    return _label(span), span.word.upos, _universal(span.word.feats)


def _function_words(spans: TextSpans) -> dict[WordSpan | None, list[WordSpan]]:
    """Group the function words by their head."""
    children = defaultdict(list)
    for span in spans.words:
        if _label(span) in FUNCTION_LABELS:
            children[span.head].append(span)
    return children


class Tally:
    """Accumulates the counts behind the CoNLL 2018 scores.

    Attributes:
        matches: The number of matches, by metric.
        items: The number of gold items plus system items, by metric.
        confidences: The probability of each predicted head, and whether it was correct.
    """

    def __init__(self) -> None:
        self.matches: Counter[str] = Counter()
        self.items: Counter[str] = Counter()
        self.confidences: list[tuple[float, bool]] = []

    def add(self, gold_sentences: Sequence[Sentence], system_sentences: Sequence[Sentence]) -> None:
        """Count the matches between the gold and system analyses of one text."""
        gold, system = TextSpans(gold_sentences), TextSpans(system_sentences)
        for metric in ("tokens", "sentences"):
            gold_spans, system_spans = getattr(gold, metric), getattr(system, metric)
            self.matches[metric] += len(gold_spans & system_spans)
            self.items[metric] += len(gold_spans) + len(system_spans)
        both = gold.words + system.words
        self.items.update(dict.fromkeys(WORD_METRICS, len(both)))
        content = sum(_label(span) in CONTENT_LABELS for span in both)
        self.items.update(dict.fromkeys(CONTENT_METRICS, content))

        alignment = dict(align(gold.words, system.words))
        gold_children, system_children = _function_words(gold), _function_words(system)
        for gold_span, system_span in alignment.items():
            gold_word, system_word = gold_span.word, system_span.word
            upos, xpos = gold_word.upos == system_word.upos, gold_word.xpos == system_word.xpos
            feats = _universal(gold_word.feats) == _universal(system_word.feats)
            lemma = not gold_word.lemma or compose(gold_word.lemma) == compose(
                system_word.lemma or ""
            )
            head = has_same_head(gold_span, system_span, alignment)
            if system_word.head_prob is not None and gold_word.head is not None:
                self.confidences.append((system_word.head_prob, head))
            arc = head and _label(gold_span) == _label(system_span)
            content_arc = arc and _label(gold_span) in CONTENT_LABELS
            same_function_words = [
                (alignment.get(w), _morphosyntax(w)) for w in gold_children[gold_span]
            ] == [(w, _morphosyntax(w)) for w in system_children[system_span]]
            outcomes = {
                "words": True,
                "upos": upos,
                "xpos": xpos,
                "ufeats": feats,
                "alltags": upos and xpos and feats,
                "lemmas": lemma,
                "uas": head,
                "las": arc,
                "clas": content_arc,
                "mlas": content_arc and upos and feats and same_function_words,
                "blex": content_arc and lemma,
            }
            self.matches.update([metric for metric, matched in outcomes.items() if matched])

    def scores(self) -> dict[str, float]:
        """Return each metric's F1 as a fraction, and `head_ece` if heads had probabilities."""
        scores = {name: 2 * self.matches[name] / (self.items[name] or 1) for name in METRICS}
        if self.confidences:
            scores["head_ece"] = calibration_error(*zip(*self.confidences, strict=True))
        return scores

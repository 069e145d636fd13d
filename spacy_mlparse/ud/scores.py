"""The scores of the CoNLL 2018 shared task, per language.

Unlike spaCy's, they count punctuation and ignore the subtypes of labels. Each is an F1 score.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from ..util.metrics import calibration_error
from .alignment import Layout, Placed, align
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
    """Without its subtype."""
    return (word.deprel or "").partition(":")[0]


def _label(placed: Placed) -> str:
    return main_label(placed.word)


def has_same_head(gold: Placed, found: Placed, partner: Mapping[Placed, Placed]) -> bool:
    if gold.head is None:
        return gold.word.head == found.word.head == 0
    return gold.head in partner and partner[gold.head] is found.head


@lru_cache(maxsize=2**14)
def _universal(feats: str | None) -> frozenset[str]:
    pairs = (feats or "").split("|")
    return frozenset(pair for pair in pairs if pair.partition("=")[0] in UNIVERSAL_FEATURES)


def _morphosyntax(placed: Placed) -> tuple:
    return _label(placed), placed.word.upos, _universal(placed.word.feats)


def _function_words(layout: Layout) -> dict[Placed | None, list[Placed]]:
    children = defaultdict(list)
    for placed in layout.words:
        if _label(placed) in FUNCTION_LABELS:
            children[placed.head].append(placed)
    return children


class Tally:
    """For each metric, the matches, and the items on the gold and system sides together."""

    def __init__(self) -> None:
        self.matches: Counter[str] = Counter()
        self.items: Counter[str] = Counter()
        self.confidences: list[tuple[float, bool]] = []

    def add(self, gold_sentences: Sequence[Sentence], system_sentences: Sequence[Sentence]) -> None:
        gold, system = Layout(gold_sentences), Layout(system_sentences)
        for metric in ("tokens", "sentences"):
            ours, theirs = getattr(gold, metric), getattr(system, metric)
            self.matches[metric] += len(ours & theirs)
            self.items[metric] += len(ours) + len(theirs)
        both = gold.words + system.words
        self.items.update(dict.fromkeys(WORD_METRICS, len(both)))
        content = sum(_label(placed) in CONTENT_LABELS for placed in both)
        self.items.update(dict.fromkeys(CONTENT_METRICS, content))

        partner = dict(align(gold.words, system.words))
        gold_children, system_children = _function_words(gold), _function_words(system)
        for ours, theirs in partner.items():
            right, found = ours.word, theirs.word
            upos, xpos = right.upos == found.upos, right.xpos == found.xpos
            feats = _universal(right.feats) == _universal(found.feats)
            lemma = right.lemma in (None, found.lemma)
            head = has_same_head(ours, theirs, partner)
            if found.head_prob is not None and right.head is not None:
                self.confidences.append((found.head_prob, head))
            arc = head and _label(ours) == _label(theirs)
            content_arc = arc and _label(ours) in CONTENT_LABELS
            helpers = [(partner.get(w), _morphosyntax(w)) for w in gold_children[ours]] == [
                (w, _morphosyntax(w)) for w in system_children[theirs]
            ]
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
                "mlas": content_arc and upos and feats and helpers,
                "blex": content_arc and lemma,
            }
            self.matches.update([metric for metric, matched in outcomes.items() if matched])

    def scores(self) -> dict[str, float]:
        scores = {name: 2 * self.matches[name] / (self.items[name] or 1) for name in METRICS}
        if self.confidences:
            scores["head_ece"] = calibration_error(*zip(*self.confidences, strict=True))
        return scores

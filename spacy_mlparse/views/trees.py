"""A sentence's tree, drawn by displaCy."""

import hashlib
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from markupsafe import Markup, escape
from spacy.displacy.render import DependencyRenderer

from ..ud.sentence import Word

LOW_CONFIDENCE = 0.7
MAX_WORD_LENGTH = 20


# `render_arrow`, `render_svg`, `highest_level` and `height` are undocumented parts of displaCy.
# `displacy.render` can neither style a single arc nor report the size of its drawing.
class _Renderer(DependencyRenderer):
    """A displaCy renderer that gives arc `i` the CSS class `classes[i]`."""

    classes: Sequence[str]

    def render_arrow(self, label: str, start: int, end: int, direction: str, i: int) -> str:
        """Draw arc `i` as displaCy does, inside a group with its class."""
        arrow = super().render_arrow(label, start, end, direction, i)
        return f'<g class="{self.classes[i]}">{arrow}</g>'


def is_doubtful(word: Word) -> bool:
    """Return whether the word's head has a probability below `LOW_CONFIDENCE`."""
    return word.head_prob is not None and word.head_prob < LOW_CONFIDENCE


def _label(word: Word) -> str:
    """Return the word's arc label, followed by the head's probability if that is low."""
    return (word.deprel or "") + (f" {word.head_prob:.0%}" if is_doubtful(word) else "")


def is_right_to_left(words: Iterable[str]) -> bool:
    """Return whether the first strongly directional character is right-to-left."""
    kinds = (unicodedata.bidirectional(character) for word in words for character in word)
    return next((kind for kind in kinds if kind in ("L", "R", "AL")), "L") != "L"


def _width(text: str) -> int:
    """Measure text in columns, counting a wide East Asian character as two."""
    return sum(1 + (unicodedata.east_asian_width(character) == "W") for character in text)


def draw_tree(words: Sequence[Word], marked: Collection[int] = ()) -> Markup:
    """Draw a dependency tree as an SVG in a scrolling box.

    Args:
        words: The sentence's syntactic words. There must be at least one.
        marked: The indices, from 0, of the words whose arcs to highlight.
    """
    # In its own right-to-left mode, displaCy's labels are upside down in most browsers.
    is_rtl = is_right_to_left(word.form for word in words)
    order = range(len(words))[:: -1 if is_rtl else 1]
    boxes, arcs, classes = [], [], []
    for position, index in enumerate(order):
        word = words[index]
        text = word.form[: MAX_WORD_LENGTH - 1] + "…" if word.form[MAX_WORD_LENGTH:] else word.form
        tag = f"{word.upos or ''} {_label(word) * (word.head == 0)}".strip()
        # displaCy escapes the words, but not their tags or labels.
        boxes.append({"text": text, "tag": escape(tag)})
        if word.head and word.head <= len(words):
            head = order.index(word.head - 1)
            ends = {"start": min(position, head), "end": max(position, head)}
            direction = "left" if position < head else "right"
            arcs.append({**ends, "label": escape(_label(word)), "dir": direction})
            classes.append("marked" if index in marked else "doubtful" * is_doubtful(word))
    widths = [_width(box["text"]) for box in boxes] + [len(_label(word)) for word in words]
    distance = max(102, 8 * max(widths) + 24)
    style = {"color": "inherit", "bg": "none", "font": "inherit", "word_spacing": 22}
    renderer = _Renderer(
        {
            "compact": True,
            "distance": distance,
            "offset_x": distance // 2,
            "arrow_spacing": 8,
            **style,
        }
    )
    renderer.classes = classes
    name = hashlib.sha256(ascii((boxes, arcs)).encode()).hexdigest()[:12]
    svg = renderer.render_svg(name, boxes, arcs)
    # displaCy leaves room for round arcs, which are three times as high as these.
    top, width = renderer.highest_level * distance // 3, distance * len(words)
    height = round(renderer.height) - top
    return Markup(
        f'<div class="scroll" dir="{"rtl" if is_rtl else "ltr"}"><svg class="tree" '
        f'width="{width}" height="{height}" viewBox="0 {top} {width} {height}">{svg}</svg></div>'
    )

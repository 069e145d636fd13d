"""Draws the raw text that a teacher is to label."""

import random
from collections.abc import Sequence

from prepare import training_lines

from spacy_mlparse.formats.sources import Source

# Short sentences and narrow subjects get half the share of other raw text.
HALF_SHARE = "commonvoice", "everyday", "tico19"
# In languages that put no spaces between words, about this many characters make one.
CHARACTERS_IN_A_WORD = {"ja": 1.7, "zh": 1.7, "yue": 1.7, "lzh": 1.1, "th": 4.0}


def sample_text(sources: Sequence[Source], words: int) -> list[str]:
    """Draw about this many words of one language, evenly from the files as far as they go."""
    ranked = []
    for source in sources:
        lines, drawn = training_lines(source.path), 0.0
        random.Random(source.path.name).shuffle(lines)
        factor = 2 if any(name in source.path.name for name in HALF_SHARE) else 1
        in_a_word = CHARACTERS_IN_A_WORD.get(source.lang or "")
        for line in lines:
            size = len(line) / in_a_word if in_a_word else len(line.split())
            drawn += size
            ranked.append((drawn * factor, size, line))
    chosen, left = [], float(words)
    for _, size, line in sorted(ranked):
        if (left := left - size) < 0:
            break
        chosen.append(line)
    return chosen

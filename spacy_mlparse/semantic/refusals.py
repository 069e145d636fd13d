"""The reasons that `doc._.ml_refusal` gives for a request with no form."""

import math
from collections.abc import Sequence

from ..forms.nodes import Candidate

NOT_A_COMMAND = "not a command"
NO_FUNCTION = "no such function"
UNEXPLAINED = "words left unexplained"
UNKNOWN_LANGUAGE = "unknown language"
UNSURE = "unsure"
# Those that a pointer network tells apart. Saved weights fix their order.
LEARNED = NO_FUNCTION, NOT_A_COMMAND, UNEXPLAINED

# A doubt that alone leaves less than this probability is given as the reason.
DECISIVE = 0.05

# Each as a sentence for the person who made the request.
REPLIES = {
    NOT_A_COMMAND: "That does not sound like a request to do something.",
    NO_FUNCTION: "That is not something that I can do.",
    UNEXPLAINED: "I did not understand all of that. Please say it another way.",
    UNKNOWN_LANGUAGE: "I cannot read that language.",
    UNSURE: "I am not sure what you mean. Please say it another way.",
}


def scaled(candidates: Sequence[Candidate], factor: float, refusal: str) -> list[Candidate]:
    """Make candidates less likely. If that is the greater doubt, `refusal` becomes their reason."""
    if factor == 1:
        return list(candidates)
    shift = math.log(max(factor, 1e-30))
    is_decisive = shift < max(candidates[0].log_prob, math.log(DECISIVE))
    reason = refusal if is_decisive else candidates[0].refusal
    return [c._replace(log_prob=c.log_prob + shift, refusal=reason) for c in candidates]

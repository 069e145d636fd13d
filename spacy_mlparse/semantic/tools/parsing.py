"""From questions to calls: reading, splitting into commands, and decoding each."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from spacy.util import minibatch

from ...forms.nodes import LIST, Candidate
from ...forms.notations.typed import branch
from ...forms.tokens import Interval
from ...language.calibration import Calibration
from ...pipeline.shim import NetworkShim
from ...util.inventories import index_of
from ..items import Entity
from ..languages import readability, true_lang
from ..pointer.domain import Utterance
from ..questions import Question
from ..refusals import UNEXPLAINED, UNKNOWN_LANGUAGE, UNSURE, scaled
from ..view import check_pending, entities_in
from .catalogue import Catalogue
from .decode import decode
from .features import RowMaker
from .offers import Offers
from .scoring import RequestScorer
from .turns import Pending, as_list, find_commands
from .vectors import Describer, encode_tokens

MOST_TOKENS = 256  # A longer request is refused, and only this much of it is read.
REQUESTS_AT_ONCE = 64


class Request(NamedTuple):
    question: Question
    catalogue: Catalogue
    pending: Pending | None


class ToolParser:
    """Parses with a shim's weights. It holds what is worth keeping for as long as its inventory."""

    def __init__(self, shim: NetworkShim, key: tuple[str, str]) -> None:
        inventory, self.key = shim.inventory, key
        self.inventory, self.offers = inventory, Offers(inventory)
        self.encode = partial(encode_tokens, inventory["pretrained"], *key)
        describe = Describer(self.encode, len(inventory["pretrained"]["layers"]))
        self.make_rows = RowMaker(describe, index_of(inventory["keys"], 1))
        usage = inventory["grammar"].get("usage", ())
        self._always_lists = any(not place and set(b) == {LIST} for place, _, b, *_ in usage)

    def with_vectors(self, utterances: Sequence[Utterance]) -> list[Utterance]:
        vectors = self.encode([utterance.tokens for utterance in utterances])
        return [u._replace(context=v) for u, v in zip(utterances, vectors, strict=True)]

    def request(self, question: Question) -> Request:
        extensions = question.holder.doc._
        catalogue, pending = self.offers(extensions.ml_tools), check_pending(extensions.ml_pending)
        return Request(question, catalogue, Pending(pending, catalogue) if pending else None)

    def scorers(self, shim: NetworkShim, utterances: Sequence[Utterance]) -> list[RequestScorer]:
        return list(
            map(
                partial(RequestScorer, shim.engine(), self.make_rows), self.with_vectors(utterances)
            )
        )

    def parse(
        self, shim: NetworkShim, questions: Sequence[Question], width: int
    ) -> list[list[Candidate]]:
        found = []
        for requests in minibatch(map(self.request, questions), REQUESTS_AT_ONCE):
            scorers = self.scorers(shim, [self._read(request) for request in requests])
            found += [
                self._answer(shim, *pair, width) for pair in zip(requests, scorers, strict=True)
            ]
        return found

    def _read(self, request: Request, characters: Interval | None = None) -> Utterance:
        """Read a question's own text, or a part of it."""
        question, domain = request.question, request.catalogue.domain
        lang, text = next(iter(question.sources.items()))
        start, end = characters or (0, len(text))
        entities = entities_in(question.holder) if lang == question.lang else ()
        inside = [
            Entity(e.start - start, e.end - start, *e[2:])
            for e in entities
            if start <= e.start < end
        ]
        utterance = domain.read(lang, text[start:end], inside, true_lang(question, text))
        if len(utterance.tokens) > MOST_TOKENS:
            return self._read(request, (start, start + utterance.offsets[MOST_TOKENS - 1][1]))
        return utterance._replace(now=question.now)

    def _answer(
        self, shim: NetworkShim, request: Request, scorer: RequestScorer, width: int
    ) -> list[Candidate]:
        question, catalogue, pending = request
        if not catalogue.functions:
            return []
        commands, sureness = find_commands(scorer.utterance, scorer.turns)
        if len(commands) == 1 or pending:
            found = self._calls(shim, request, scorer, width)
        else:
            parts = self.scorers(shim, [self._read(request, command) for command in commands])
            calls = [self._calls(shim, request, part, 1, is_whole=False)[0] for part in parts]
            found = [as_list(calls, [start for start, _ in commands])]
        found = scaled(found, sureness, UNSURE)
        text = next(iter(question.sources.values()))
        found = scaled(found, len(scorer.utterance.text) == len(text), UNEXPLAINED)
        found = scaled(found, readability(self.inventory, question), UNKNOWN_LANGUAGE)
        log_probs = np.array([candidate.log_prob for candidate in found])
        probs = Calibration(self.inventory["calibration"]).apply_to(
            log_probs, 0 * log_probs.astype(int)
        )
        return [
            candidate._replace(
                tree=branch(LIST, [tree]) if self._always_lists and tree.label != LIST else tree,
                log_prob=float(np.log(prob)),
                notation=catalogue.domain.notation,
            )
            for candidate, prob in zip(found, probs, strict=True)
            for tree in [candidate.tree]
        ]

    def _calls(
        self,
        shim: NetworkShim,
        request: Request,
        scorer: RequestScorer,
        width: int,
        *,
        is_whole: bool = True,
    ) -> list[Candidate]:
        """Decode one command. A whole question's translations help to choose its function."""
        question, catalogue, pending = request
        functions = [
            function.pending(pending.asked) if pending and name == pending.call.label else function
            for name, function in catalogue.functions.items()
        ]
        others = list(question.sources.items())[1:] if is_whole else []
        translations = [catalogue.domain.read(lang, text) for lang, text in others]
        scorers = [
            scorer,
            *self.scorers(shim, [u for u in translations if len(u.tokens) <= MOST_TOKENS]),
        ]
        probs = np.mean([each.functions(functions) for each in scorers], axis=0)
        found = decode(
            scorer, catalogue.domain, functions, probs, width, pending.call if pending else None
        )
        return list(pending.completed(found)) if pending else found

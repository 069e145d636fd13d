"""A trained parser that scores another's training sentences."""

from collections.abc import Mapping, Sequence
from typing import Any

from spacy.tokens import Doc

from ..pipeline.encoders import Place, encode_words, is_listener
from ..util.errors import MLParseError
from .distillation import with_teacher_scores
from .routing import map_by_network
from .scoring import ChunkScorer
from .targets import Instance


class Teacher:
    """Adds a parser's probabilities to training instances.

    Args:
        parser: An `ml_depparser` component.
    """

    def __init__(self, parser: Any) -> None:
        if parser.encoder is not None and is_listener(parser.encoder):
            raise MLParseError("A teacher needs its own encoder, and cannot listen to another's.")
        self.parser = parser

    def __reduce__(self) -> tuple:
        return type(None), ()  # A copied or pickled student has no teacher.

    def __call__(self, instances: Sequence[Instance], student: Mapping[str, Any]) -> list[Instance]:
        """Return the instances, with scores for those in a language that the teacher has.

        Args:
            student: The student's inventory.
        """
        parser, known = self.parser, self.parser.languages
        places = [place for place, instance in enumerate(instances) if instance.lang in known]
        asked = [instances[place]._replace(context=None) for place in places]
        if asked and parser.encoder is not None:
            words = [Place(instance.text.forms, 0, []) for instance in asked]
            with parser.shim.autocast():
                vectors, _ = encode_words(
                    parser.encoder, [Doc(parser.vocab)], words, is_train=False
                )
            asked = [
                instance._replace(context=v.float().numpy(force=True))
                for instance, v in zip(asked, vectors, strict=True)
            ]
        taught = list(instances)
        scored = map_by_network(
            parser.shim,
            [instance.lang for instance in asked],
            asked,
            lambda shim, some: with_teacher_scores(ChunkScorer(shim), some, student),
        )
        for place, found in zip(places, scored, strict=True):
            taught[place] = taught[place]._replace(teacher=found.teacher)
        return taught

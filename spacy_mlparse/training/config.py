"""From a preset, files and overrides to a training config."""

from collections.abc import Container, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import spacy
from spacy.tokens import Doc
from spacy.util import dict_to_dot, load_config
from spacy.vocab import Vocab
from thinc.api import Config

from ..data.corpora import DEPPARSER, LEMMATIZER, SEGMENTER, SEMPARSER, parser_for_all
from ..data.questions import read_annotated
from ..data.treebanks import Survey, read_documents
from ..formats.sources import Source
from ..semantic.model import SENTENCE_ENCODER, TOOLS, decoder_of
from ..semantic.tools.examples import suits_tool_parser
from ..storage import bundled
from ..storage.model_file import WEIGHTS_FILE, read_header
from ..util.codes import NO_LANGUAGE
from ..util.errors import MLParseError, ignore
from ..util.files import UTF8
from ..util.presets import PRESETS, default_settings
from .scaling import scale, scale_calls

# These presets get companions: a segmenter and a lemmatizer, with these update rates.
PRESETS_WITH_COMPANIONS = ("dep", "dep-encoder", "dep-transformer")
COMPANION_RATES = {SEGMENTER: 0.3, LEMMATIZER: 0.1}
DOCS_SAMPLED = 200
ENCODER_READER = "spacy_mlparse.EncoderReader.v1"
SKIP_TOKENIZER = {"@callbacks": "spacy_mlparse.SkipTokenizer.v1"}
LIMITS = ("training.max_steps", "training.max_epochs")


def make_config(
    preset_or_path: str | None,
    *,
    train: Sequence[Source],
    dev: Sequence[Source],
    init: Path | None,
    overrides: Mapping[str, Any],
    lexicon: Path | None = None,
    teacher: str | None = None,
    labelled: Sequence[Source] = (),
    default_treebanks: Sequence[str] = (),
    columns: Mapping[str, str | None] | None = None,
) -> Config:
    """Make the config of a run.

    Args:
        preset_or_path: By default, the preset that suits the data.
        train, dev: The files.
        init: A trained pipeline to grow.
        overrides: Settings by dotted name.
        lexicon: A table of names, for a semantic parser.
        teacher: A model whose scores a dependency parser is to imitate.
        labelled: Its parses of raw text, which are for training only.
        default_treebanks: The treebanks or files whose conventions the output is to follow.
        columns: The settings that name the columns of questions and forms.
    """
    kind = parser_for_all([*train, *dev])
    earlier = None if init is None else _read_earlier(init)
    choice = preset_or_path or default_preset(train, init, overrides)
    if choice not in PRESETS and not Path(choice).is_file():
        raise MLParseError(f"--config must be {', '.join(PRESETS)} or a file, but got {choice!r}.")
    config = load_config(PRESETS.get(choice, choice))
    learners = [kind, *COMPANION_RATES] if kind == DEPPARSER else [kind]
    if _factories(config).keys().isdisjoint(learners):
        raise MLParseError(f"{train[0].path} is data for {kind}, which {choice} does not have.")
    config.setdefault("paths", {}).update(
        train=[str(source) for source in train], dev=[str(source) for source in dev] or None
    )
    if choice == "dep":
        scale(config, train, None if init is None else str(init))
    if choice == "sem-tools" and (requests := _requests(train, columns)):
        scale_calls(config, sum(map(len, requests)))
    if choice in PRESETS_WITH_COMPANIONS:
        # A new companion would not know a grown model's earlier languages.
        _add_companions(config, _teachable(train) if earlier is None else _factories(earlier))
    if earlier is not None:
        pipeline = overrides.get("nlp.pipeline", learners)
        for learner in (
            name for name in learners if name not in COMPANION_RATES or name in pipeline
        ):
            _grow_from(earlier, str(init), config, learner)
    elif choice in PRESETS:
        config["nlp"]["lang"] = _pipeline_lang(train)
    if lexicon is not None:
        if SEMPARSER not in learners:
            raise MLParseError(f"--lexicon is for questions, but {train[0].path} is a treebank.")
        _initial_settings(config, _factories(config)[SEMPARSER])["lexicon"] = str(lexicon)
    if teacher is not None:
        if kind != DEPPARSER or DEPPARSER not in _factories(config):
            raise MLParseError("--teacher is for training a dependency parser on a treebank.")
        settings = _initial_settings(config, _factories(config)[DEPPARSER])
        settings["teacher"] = {"@misc": "spacy_mlparse.Teacher.v1", "model": teacher}
    if default_treebanks:
        if kind != DEPPARSER:
            raise MLParseError(f"--default-treebank is for treebanks, not for {train[0].path}.")
        for name in filter(None, map(_factories(config).get, learners)):
            _initial_settings(config, name)["default_treebanks"] = list(default_treebanks)
    if labelled:
        config["corpora"]["train"]["model_labelled"] = [str(source) for source in labelled]
    if (encoding := train[0].encoding) != UTF8:
        for corpus in config["corpora"].values():
            corpus["encoding"] = encoding
        if lexicon is not None:
            _initial_settings(config, _factories(config)[SEMPARSER])["encoding"] = encoding
    # spaCy's defaults are filled in first, so that any of its settings can be overridden.
    filled = load_config(spacy.language.DEFAULT_CONFIG_PATH).merge(config)
    for setting in overrides:
        _check_section(filled, setting)
    # A length that is asked for is not cut short by the config's other limit.
    if any(isinstance(limit := overrides.get(name), int) and limit > 0 for name in LIMITS):
        overrides = {**dict.fromkeys(LIMITS, 0), **overrides}
    made = Config().from_str(filled.to_str(), interpolate=False, overrides=dict(overrides))
    return drop_unused_components(made, made["nlp"]["pipeline"])


def default_preset(
    train: Sequence[Source],
    init: Path | None,
    overrides: Mapping[str, Any],
    *,
    allowed: Container[str] = (),
    columns: Mapping[str, str | None] | None = None,
) -> str:
    """Return the preset that suits the data, and the pipeline that training starts from.

    Args:
        allowed: Which of the architectures that read the sentence encoder a new parser may have.
        columns: The settings that name the columns of questions and forms.
    """
    earlier = None if init is None else _read_earlier(init)
    settings = dict_to_dot(earlier or {}).values()
    if parser_for_all(train[:1]) == DEPPARSER:
        return "dep-encoder" if ENCODER_READER in settings else "dep"
    if init is not None:
        allowed = [*settings, *[TOOLS] * _has_tool_parser(init)]
    # Overrides of the model are written for `sem`, whose encoder suits both decoders.
    elif any(".model." in setting for setting in overrides):
        allowed = ()
    if TOOLS in allowed and (
        init is not None
        or suits_tool_parser([(doc.text, doc._.logical_form) for doc in _requests(train, columns)])
    ):
        return "sem-tools"
    return "sem-encoder" if SENTENCE_ENCODER in allowed else "sem"


def _has_tool_parser(pipeline: Path) -> bool:
    """Look at the weights, as a parser that was only given tools has the config of any preset."""
    path = pipeline / SEMPARSER / WEIGHTS_FILE
    return path.is_file() and decoder_of(read_header(path).get("inventory", {})) == TOOLS


def _requests(train: Sequence[Source], columns: Mapping[str, Any] | None) -> list[Doc]:
    """Return the training examples; none if they have faults, which training reports."""
    if not all(source.path.is_file() for source in train):  # A pipe can be read only once.
        return []
    try:
        return read_annotated(train, spacy.blank(NO_LANGUAGE), partition="train", **(columns or {}))
    except MLParseError:
        return []


def drop_unused_components(config: Config, wanted: Container[str]) -> Config:
    """Return the config without the companions that are not `wanted`."""
    config = config.copy()
    for name in COMPANION_RATES:
        if name not in wanted:
            config["nlp"]["pipeline"] = [kept for kept in config["nlp"]["pipeline"] if kept != name]
            config["components"].pop(name, None)
            config["initialize"]["components"].pop(name, None)
    if SEGMENTER not in wanted and config["nlp"].get("after_creation") == SKIP_TOKENIZER:
        config["nlp"]["after_creation"] = None
    return config


def _factories(config: Config) -> dict[str, str]:
    """Return each factory, and the name of its first component."""
    components = reversed(config.get("components", {}).items())
    return {settings.get("factory", name): name for name, settings in components}


def _teachable(train: Sequence[Source]) -> set[str]:
    """Return the companions for which the start of any file has annotation."""
    kinds: set[str] = set()
    for source in train:
        survey = Survey()
        for sentences, _ in islice(read_documents(source, Vocab(), ignore), DOCS_SAMPLED):
            if sentences:
                survey.add(sentences)
        kinds.update([SEGMENTER] * survey.has_real_spaces, [LEMMATIZER] * survey.has_lemmas)
        if kinds == set(COMPANION_RATES):
            break
    return kinds


def _add_companions(config: Config, kinds: Container[str]) -> None:
    pipeline = config["nlp"]["pipeline"]
    for kind, rate in COMPANION_RATES.items():
        if kind in kinds:
            settings = {"factory": kind, **default_settings("seg", kind), "update_rate": rate}
            config["components"][kind] = settings
            pipeline.insert(0 if kind == SEGMENTER else len(pipeline), kind)
    if SEGMENTER in kinds:
        config["nlp"]["after_creation"] = dict(SKIP_TOKENIZER)


def _read_earlier(init: Path) -> Config:
    if bundled.is_model(init):
        return bundled.read_config(str(init))
    if not (init / "config.cfg").is_file():
        raise MLParseError(f"--init needs a trained pipeline, but {init} has no config.cfg.")
    return load_config(init / "config.cfg", interpolate=True)


def _grow_from(earlier: Config, folder: str, config: Config, kind: str) -> None:
    """Take a component's architecture from the earlier pipeline, and have its weights loaded."""
    if (name := _factories(config).get(kind)) is None:
        return
    if _factories(earlier).get(kind) != name:
        raise MLParseError(f"The pipeline in {folder} has no {kind} component named {name}.")
    if config["components"][name].get("model", {}).get("@architectures") != TOOLS:
        config["components"][name]["model"] = earlier["components"][name]["model"]
    _initial_settings(config, name)["init_from"] = folder


def _initial_settings(config: Config, name: str) -> dict[str, Any]:
    return config.setdefault("initialize", {}).setdefault("components", {}).setdefault(name, {})


def _pipeline_lang(train: Sequence[Source]) -> str:
    """Return the data's only language, if spaCy can tokenise it here; otherwise the neutral one."""
    lang, *others = {source.lang for source in train}
    if lang is None or others:
        return NO_LANGUAGE
    try:
        spacy.blank(lang)
    except ImportError:
        return NO_LANGUAGE
    return lang


def _check_section(config: Config, setting: str) -> None:
    """Refuse an unknown setting. spaCy checks those of a function, but ignores other stray ones."""
    section, _, key = setting.partition(".")
    if key and "." not in key and key not in config.get(section, {}):
        known = ", ".join(config.get(section, {}))
        raise MLParseError(f"There is no setting {setting}. [{section}] has: {known}.")

"""Loading a bundled, trained or installed pipeline by name."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast

import spacy
from spacy.language import Language
from spacy.util import dict_to_dot, load_config, load_model_from_config

from ..pipeline.languages import language_codes
from ..pipeline.lexical import name_language
from ..pipeline.pipe import NetworkPipe, network_pipes
from ..storage import bundled
from ..storage.model_file import MODEL_BEST
from ..util.codes import NO_LANGUAGE, known_code
from ..util.errors import MLParseError, check_choice
from ..util.language_names import language_name


def pipeline_in(folder: Path) -> Path:
    """Return a pipeline's folder, given either that or a training run's output folder."""
    is_output = not (folder / "config.cfg").is_file() and (folder / MODEL_BEST).is_dir()
    return folder / MODEL_BEST if is_output else folder


def is_bundled(model: str | Path | None) -> bool:
    """Tell whether `load` takes a bundled model for this name."""
    return model is None or bundled.is_model(pipeline_in(Path(model)))


def load(
    lang: str | Iterable[str] | None = None,
    *,
    model: str | Path | None = None,
    disable: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    config: Mapping[str, Any] | None = None,
) -> Language:
    """Load a pipeline from raw text to full annotation.

    Args:
        lang: The language of all texts, or a list of those to detect among. By default each
            passage's is detected among all.
        model: A bundled model's name, a pipeline's folder, a training folder or a package. By
            default `fast`, whatever folders there are.
        disable, exclude, config: As in `spacy.load`.
    """
    codes = language_codes(lang)
    setting = codes[0] if len(codes) == 1 else codes or None
    disable, exclude = ([n] if isinstance(n, str) else list(n) for n in (disable, exclude))
    overrides = dict_to_dot(dict(config or {}), for_overrides=True)
    if is_bundled(model):
        model = str(model or bundled.DEFAULT)
        settings = bundled.read_config(model)
        _check_names(settings, disable, exclude)
        for component in settings["components"].values():
            component["lang"] = setting
        settings = settings.from_str(settings.to_str(), overrides=overrides)
        nlp = load_model_from_config(
            settings, meta=bundled.read_meta(model), disable=disable, exclude=exclude
        )
        for name, pipe in nlp.components:
            cast(NetworkPipe, pipe).load_state(bundled.read_state(name, model))
    else:
        nlp = _load_stored(str(model), setting, disable, exclude, overrides)
    if codes:
        _check_languages(nlp, codes, str(model))
    if len(codes) == 1:
        name_language(nlp.vocab, codes[0])
    return nlp


def _check_names(settings: Mapping[str, Any], disable: list[str], exclude: list[str]) -> None:
    """Refuse a misspelt component, which spaCy would ignore."""
    components = settings["nlp"]["pipeline"]
    for name in disable:
        check_choice("disable", name, components)
    for name in exclude:
        check_choice("exclude", name, [*components, "vocab", "tokenizer"])


def _load_stored(
    model: str,
    lang: str | list[str] | None,
    disable: list[str],
    exclude: list[str],
    overrides: dict[str, Any],
) -> Language:
    folder = pipeline_in(Path(model))
    is_folder = (folder / "config.cfg").is_file()
    if not is_folder and not spacy.util.is_package(model):
        raise MLParseError(
            f"{model} is neither a trained pipeline's folder nor an installed one. "
            f"Bundled: {', '.join(bundled.model_names())}."
        )
    try:
        source = folder if is_folder else spacy.util.get_package_path(model)
        stored = load_config(min(source.glob("**/config.cfg"), key=lambda p: len(p.parts)))
        _check_names(stored, disable, exclude)
        if lang is not None:
            ours = (name for name, part in stored["components"].items() if "unknown_lang" in part)
            overrides = {**{f"components.{name}.lang": lang for name in ours}, **overrides}
        place = folder if is_folder else model
        return spacy.load(place, disable=disable, exclude=exclude, config=overrides)
    except MLParseError:
        raise
    except Exception as error:  # Each damaged file makes spaCy raise a different error.
        raise MLParseError(
            f"Cannot load {model}. If it is damaged, copy it again. If it is newer, upgrade "
            f"spacy-mlparse. If it has parts of its own, give --code.\n{str(error).strip()[:1000]}"
        ) from None


def _check_languages(nlp: Language, codes: list[str], model: str) -> None:
    for pipe in network_pipes(nlp).values():
        try:
            pipe.check_input(nlp.make_doc(""))
        except MLParseError as error:
            known = (*pipe.languages, NO_LANGUAGE)
            lang = next((code for code in codes if known_code(code, known) not in known), None)
            if lang is None:
                raise
            others = "".join(f" The model {name} has it." for name in bundled.models_with(lang))
            raise MLParseError(
                f"{language_name(lang)} is untrained in the model {model}.{others} To train it: "
                f"mlparse train OUT --init {model} --train {lang}=FILE.conllu\n{error}"
            ) from None

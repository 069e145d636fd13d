"""The request and response bodies of the JSON routes. Class docstrings appear in OpenAPI."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from ..pipeline.languages import language_codes

MAX_TEXTS, MAX_ALTERNATIVES = 1000, 10


def _join_codes(lang: Any) -> Any:
    """Give a list of languages as `--lang` does. A union type would report each error twice."""
    return ",".join(language_codes(lang)) if isinstance(lang, list) else lang


Lang = Annotated[
    str | None, BeforeValidator(_join_codes, json_schema_input_type=str | list[str] | None)
]


class Text(BaseModel):
    """One text of a batch, with its own language, translations, time and pending call."""

    model_config = ConfigDict(extra="forbid")

    text: str
    lang: Lang = None
    translations: dict[str, str] | None = None
    now: str | None = None
    pending: str | None = None


class ParseRequest(BaseModel):
    """Give `text`, or a batch as `texts`."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"text": "Il parle du projet."}]}
    )

    text: str | None = None
    texts: list[Text] | None = Field(None, max_length=MAX_TEXTS, description="Or plain strings.")
    lang: Lang = Field(None, description="Of texts that name none, or a list to detect among.")
    translations: dict[str, str] | None = Field(None, description="Of `text`, by language.")
    now: str | None = Field(
        None, description='The ISO 8601 time that "tomorrow" counts from. By default, the present.'
    )
    tools: list[str | dict[str, Any]] | None = Field(
        None,
        description="The definitions or names of the tools on offer, in place of the parser's.",
    )
    pending: str | None = Field(None, description="The form whose missing value `text` gives.")
    alternatives: int = Field(0, ge=0, le=MAX_ALTERNATIVES, description="The k of the k best.")
    conllu: bool = Field(False, description="Whether to add each result as CoNLL-U.")
    probabilities: bool = Field(False, description="Whether to add those of heads and labels.")

    @field_validator("texts", mode="before", json_schema_input_type=list[str | Text] | None)
    @classmethod
    def _wrap_strings(cls, texts: Any) -> Any:
        """Accept a plain string in `texts` as short for `{"text": ...}`."""
        if not isinstance(texts, list):
            return texts
        return [{"text": text} if isinstance(text, str) else text for text in texts]

    @model_validator(mode="after")
    def _check_choice(self) -> "ParseRequest":
        """Require exactly one of `text` and `texts`, and what is of one text only with `text`."""
        if (self.text is None) == (self.texts is None):
            raise ValueError("give either `text` or `texts`")
        for name in ("translations", "pending"):
            if getattr(self, name) and self.text is None:
                raise ValueError(f"with `texts`, give `{name}` within each of them")
        return self

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each text, with the request's `lang` and `now` as defaults."""
        rows: list[dict[str, Any]] = [
            {"text": self.text, "translations": self.translations, "pending": self.pending}
        ]
        if self.texts is not None:
            rows = [dict(text) for text in self.texts]
        rows = [
            {
                **row,
                "tools": self.tools,
                "lang": row.get("lang") or self.lang,
                "now": row.get("now") or self.now,
            }
            for row in rows
        ]
        return [{name: value for name, value in row.items() if value is not None} for row in rows]


class Word(BaseModel):
    """The columns of CoNLL-U. `head` counts from 1, and 0 is the root."""

    id: int
    form: str
    lemma: str | None
    upos: str | None
    xpos: str | None
    feats: str | None
    head: int | None
    deprel: str | None
    deps: str | None
    misc: str | None
    head_prob: float | None = Field(None, description="With `probabilities`.")
    label_prob: float | None = Field(None, description="With `probabilities`.")


class Tree(BaseModel):
    """One of a sentence's k best trees, with its probability."""

    words: list[str]
    heads: list[int]
    deprels: list[str]
    prob: float


class Sentence(BaseModel):
    """A parsed sentence. `best_trees` is present only if `alternatives` asks for it."""

    lang: str | None = None
    text: str
    words: list[Word]
    best_trees: list[Tree] = []


class Candidate(BaseModel):
    """One of the k best logical forms, with its probability."""

    form: str
    prob: float


class Value(BaseModel):
    """A value that was copied into the form: its argument, and its offsets in the text."""

    argument: str
    start: int
    end: int
    text: str


class SentenceForm(BaseModel):
    """The logical form of one sentence, from a parser with `per_sentence`."""

    text: str
    form: str | None
    form_prob: float | None


class Result(BaseModel):
    """A row as `mlparse parse --to jsonl` writes it. What the pipeline lacks is left out."""

    text: str
    lang: str | None = None
    translations: dict[str, str] | None = None
    now: str | None = None
    detected_lang: str | None = Field(None, description="`und` if none of the model's fits.")
    lang_prob: float | None = Field(None, description="The probability of `detected_lang`.")
    sentences: list[Sentence] = []
    form: str | None = Field(None, description="Null if the parser abstains.")
    form_prob: float | None = None
    refusal: str | None = Field(None, description="Why it abstains.")
    missing: list[str] = Field([], description="Arguments that are required or could not be read.")
    values: list[Value] = []
    forms: list[SentenceForm] = []
    best_forms: list[Candidate] = []
    conllu: str | None = None


class ParseResponse(BaseModel):
    """One result for each text, in the order of the request."""

    results: list[Result]
    warning: str | None = Field(None, description="Present if a text's language is undetermined.")


class Health(BaseModel):
    """The pipeline's components and languages, and the number of waiting requests."""

    status: Literal["ok"] = "ok"
    components: list[str]
    languages: list[str]
    language_names: dict[str, str]
    waiting: int

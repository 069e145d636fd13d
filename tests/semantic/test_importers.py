import gzip
import json

import pytest
import spacy
from helpers import real_data, small_pipeline

from spacy_mlparse import MLParseError
from spacy_mlparse.data.questions import create_reader, read_annotated
from spacy_mlparse.semantic.scores import forms_match
from spacy_mlparse.util.sources import Source

ROWS = [
    ("fly to New York or Rome", {"name": "book_trip", "arguments": {"to": ["New York", "Rome"]}}),
    ("yes", {"name": "yes", "arguments": {}}),
]
RASA = """version: "3.1"
nlu:
- intent: book/trip
  examples: |
    - fly to [New York](to) or [Rome]{"entity": "to"}
- regex: code
  examples: |
    - \\d{5}
- intent: yes
  examples:
  - text: |
      yes
"""
ENTITIES = [{"start": 19, "end": 23, "entity": "to"}, {"start": 7, "end": 15, "entity": "to"}]
RASA_EXAMPLES = [
    {"text": ROWS[0][0], "intent": "book_trip", "entities": ENTITIES},
    {"text": "yes", "intent": "yes", "entities": []},
]
CHUNKS = [{"text": "fly to "}, {"text": "New York", "entity": "city", "slot_name": "to"}]
CHUNKS += [{"text": " or "}, {"text": "Rome", "entity": "to"}]
SNIPS = {"book_trip": [{"data": CHUNKS}], "yes": [{"data": [{"text": "yes"}]}]}
MASSIVE = [
    {
        "utt": ROWS[0][0],
        "annot_utt": "fly to [to : New York] or [to : Rome]",
        "intent": "book_trip",
    },
    {"utt": "yes", "annot_utt": "yes", "intent": "yes"},
]
WORDS, TAGS = ROWS[0][0].split(), ["O", "O", "B-to", "I-to", "O", "B-to"]
PAIRS = list(zip(WORDS, TAGS, strict=True))
TAGGED = f"{ROWS[0][0]}\t{' '.join(TAGS)}"


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def said(role, content=None, **others):
    return {"role": role, "content": content, **others}


def openai(text, call):
    function = {**call, "arguments": json.dumps(call["arguments"])}
    return [said("user", text), said("assistant", tool_calls=[{"function": function}])]


def anthropic(text, call):
    use = {"type": "tool_use", "name": call["name"], "input": call["arguments"]}
    return [
        said("user", [{"type": "text", "text": text}]),
        said("assistant", [use]),
        said("user", [{"type": "tool_result", "content": "done"}]),
        said("assistant", "Done. Anything else?"),
    ]


CLARIFIED = [said("user", "a trip"), said("assistant", "Where to?"), *openai("Rome", ROWS[0][1])]
FILES = {
    "objects.jsonl": lines({"text": text, "form": call} for text, call in ROWS),
    "rasa.yml": RASA,
    "rasa.json": json.dumps({"rasa_nlu_data": {"common_examples": RASA_EXAMPLES}}, indent=2),
    "rasa-list.json": json.dumps(RASA_EXAMPLES),
    "snips.json": json.dumps({"intents": {k: {"utterances": v} for k, v in SNIPS.items()}}),
    "snips-2017.json": json.dumps(SNIPS, indent=1),
    "massive.jsonl": lines(MASSIVE),
    "massive.csv": "utt,annot_utt,intent\n" + "\n".join(",".join(r.values()) for r in MASSIVE),
    "openai.jsonl": lines({"messages": m} for m in [*(openai(*r) for r in ROWS), CLARIFIED]),
    "anthropic.json": json.dumps([own for row in ROWS for own in anthropic(*row)], indent=1),
    "sharegpt.json": json.dumps(
        [
            {
                "conversations": [
                    {"from": "human", "value": text},
                    {"from": "function_call", "value": json.dumps(call)},
                ]
            }
            for text, call in ROWS
        ]
    ),
    "numbered.conll": "".join(f"{n}\t{w}\tbook/trip\t{t}\n" for n, (w, t) in enumerate(PAIRS, 1))
    + "1\tyes\tyes\tO\n",
    "comments.csv": "word;tag\n# intent = book_trip;\n"
    + "".join(f"{w};{t}\n" for w, t in PAIRS)
    + ";\n# intent: yes\nyes;O",
    "below.bio": "".join(f"{w} {t}\n" for w, t in PAIRS) + "book_trip\n\nyes O\nyes\n",
    "tags-first.bio": "# intent = book_trip\n"
    + "".join(f"{t}\t{w}\n" for w, t in PAIRS)
    + "\n# intent = yes\nO\tyes\n",
    "lines.tsv": f"{TAGGED}\tbook_trip\nyes\tO\tyes\n",
    "header.tsv": f"Title\t\t\nIntent\tUtterance\tslot_labels\nbook_trip\t{TAGGED}\nyes\tyes\tO\n",
    "atis.iob": f"BOS {ROWS[0][0]} EOS\tO {' '.join(TAGS)} book_trip\nBOS yes EOS\tO O yes\n",
    "inline.txt": " ".join(f"{w}:{t}" for w, t in PAIRS) + " <=> book_trip\nyes:O <=> yes\n",
    "tokens.jsonl": lines(
        [
            {"tokens": WORDS, "tags": TAGS, "intent": "book_trip"},
            {"tokens": ["yes"], "tags": ["O"], "intent": "yes"},
        ]
    ),
}


def read(*paths, **options):
    return read_annotated([Source(path) for path in paths], spacy.blank("xx"), **options)


def rows_of(docs):
    return [(doc.text, doc._.logical_tree.to_python()) for doc in docs]


@pytest.mark.parametrize("name", FILES)
def test_each_tools_file_gives_the_same_calls(write, name):
    assert rows_of(read(write(name, FILES[name].replace("\n", "\r\n")))) == ROWS


def test_words_tags_and_intents_may_be_in_three_files(write):
    words = write("seq.in", f"{ROWS[0][0]}\nyes\n")
    write("seq.out", f"{' '.join(TAGS)}\nO\n")
    write("label", "book_trip\nyes\n")
    assert rows_of(read(words)) == ROWS
    write("label", "book_trip\n")
    with pytest.raises(MLParseError, match="label has 1 lines, but .*seq.in has 2"):
        read(words)


def test_offsets_within_a_word_get_a_warning(write, caplog):
    read(write("a.json", FILES["rasa.json"].replace("23", "22")))
    assert "'Rom' is only part of a word" in caplog.text


def test_any_columns_can_be_named(write):
    table = write("q.csv", "Prompt,Text,Call\nhi,x,f(a=1)\n")
    for options in ({"text_column": "prompt", "form_column": "CALL"}, {"form_column": "3"}):
        (doc,) = read(table, **options)
        assert (doc.text, doc._.logical_form) == ("hi" if len(options) > 1 else "x", "f(a=1)")
    with pytest.raises(MLParseError, match="--form-column"):
        read(table)


def test_massives_partitions_stay_apart(write):
    rows = [{**MASSIVE[1], "utt": p, "partition": p, "locale": "de-DE"} for p in ("train", "dev")]
    path = str(write("de-DE.jsonl", lines(rows)))
    for part in ("train", "dev"):
        (example,) = create_reader(path, path, part, 0.1)(small_pipeline("sem"))
        assert (example.text, example.reference._.ml_lang) == (part, "de")


def test_a_rasa_projects_synonyms_join_the_lexicon_and_chat_logs_join_its_examples(write):
    synonyms = "nlu:\n- synonym: New York\n  examples: |\n    - NYC\n"
    synonyms += "- intent: go\n  examples: |\n    - [nyc](to) [LA]"
    synonyms += '{"entity": "to", "role": "via", "value": "Los Angeles"}\n'
    files = {"nlu.yml": synonyms, "stories.yml": "stories: []", "log.jsonl": FILES["openai.jsonl"]}
    nlp = small_pipeline("sem")
    paths = [str(write(name, content)) for name, content in files.items()]
    examples = create_reader(paths, None, "train", 0)(nlp)
    nlp.initialize(lambda: examples)
    parser = nlp.get_pipe("ml_semparser")
    assert examples[0].reference._.logical_form == 'go(to="New York", to_via="Los Angeles")'
    assert [(row["name"], row["type"]) for row in parser.lexicon] == [
        ("NYC", None),
        ("LA", "to_via"),
    ]
    assert sorted(parser.labels) == ["book_trip", "go", "yes"]


def test_a_function_without_arguments_is_never_held_out_whole(write):
    rows = "".join(f"{f} {n}\t{f}()\n" for f in "abcdefghij" for n in range(5)) + "k\tk(x=1)\n"
    examples = create_reader(str(write("q.tsv", rows)), None, "train", 0.1)(small_pipeline("sem"))
    assert len(examples) == 46 and {f"{f}()" for f in "abcdefghij"} <= {
        example.reference._.logical_form for example in examples
    }


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.yml", RASA.replace("](to)", "](to"), "line 5: an entity's brackets"),
        ("a.yml", RASA.replace("- fly", "fly"), 'line 5: begin each example with "- "'),
        ("a.yml", "nlu:\n- intent: a\n b: [", "line 3: this is not YAML"),
        ("a.yml", "a: 1", "has no `nlu:` list"),
        ("a.json", '{\n"intents": {\n,}}', "line 3: this is not JSON"),
        ("a.json", FILES["rasa.json"].replace("23", "99"), 'example 1: the "start" and "end"'),
        ("a.json", '{"intents": {"a": {"utterances": [{"data": [{}]}]}}}', "a, utterance 1: each"),
        ("a.jsonl", FILES["massive.jsonl"].replace("to :", "to"), "line 1: each slot"),
        ("a.jsonl", FILES["openai.jsonl"].replace('"{}"', '"{"'), "line 2, message 2: .*not JSON"),
        ("a.jsonl", FILES["openai.jsonl"].replace("user", "usr", 1), "message 1: .*no role 'usr'"),
        ("a.tsv", FILES["header.tsv"].replace("\nyes", "\n"), "line 4: .*name of an intent"),
        ("a.jsonl", '{"prompt": "a", "call": "f()"}', "line 1: .*--text-column"),
        ("a.conll", FILES["numbered.conll"].replace("I-to", "to"), "line 4: expected a tag"),
        ("a.tsv", FILES["lines.tsv"].replace("O O", "O"), "line 1: there are 6 words but 5 tags"),
        ("a.tsv", "a\tintent: x; y: 1\n", "line 1: Forms such as"),
    ],
    ids=range(15),
)
def test_a_bad_example_is_named(write, name, content, message):
    with pytest.raises(MLParseError, match=f"{name}.*{message}"):
        read(write(name, content))


@pytest.mark.parametrize("tagged, calls", [("en.valid", "en-train"), ("zh.valid", "zh-dev")])
def test_xsids_tags_give_its_calls(tagged, calls):
    docs = read(real_data() / f"sem/xsid/released/{tagged}.conll.gz")
    with gzip.open(real_data() / f"sem/xsid/{calls}.jsonl.gz") as file:
        for doc, row in zip(docs, map(json.loads, file), strict=True):
            assert doc.text == row["text"]
            assert forms_match(row["form"], doc._.logical_form, "python", ())

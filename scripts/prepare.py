"""Fetch and verify a corpus that pins.tsv lists, and lay it out in OUTPUT.

Each `convert_*` function takes the corpus's fetched `files`, in the order of pins.tsv, and the
`output` folder.
"""

import csv
import json
import re
import sys
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Annotated

import typer

from spacy_mlparse import MLParseError
from spacy_mlparse.formats.downloads import fetch_pinned, fetch_treebank, local_copy
from spacy_mlparse.forms.tokens import keys_of

PINS = Path(__file__).with_name("pins.tsv")
FUNQL_SPLITS = "geo880_tree/geoquery-2012-08-27/splits/split-880/run-0/fold-0"
FUNQL_TYPES = {
    "CityName": "cityid",
    "CountryName": "countryid",
    "PlaceName": "placeid",
    "RiverName": "riverid",
    "StateName": "stateid",
}
SPLITS = ("train", "dev", "test")
STAND_IN_SENTENCES = 1000
# The dependency paper's treebanks besides English, under their present names.
UNPINNED = "Czech-PDT Polish-PDB Russian-GSD German-GSD French-GSD Ancient_Greek-Perseus"


def write_questions(path: Path, rows: Iterable[dict[str, str]]) -> None:
    """Write rows to `path` as JSON Lines, making its folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")


class QuestionIds:
    """Assigns question IDs. Translations share one only if their forms agree in the corpus."""

    def __init__(self) -> None:
        self.variants: dict[str, list[str]] = defaultdict(list)

    def of(self, number: str, form: str) -> str:
        """Return the corpus's question `number`, with primes to tell its distinct forms apart."""
        variants, compact = self.variants[number], "".join(form.split())
        if compact not in variants:
            variants.append(compact)
        return number + "'" * variants.index(compact)


def _sentence_key(sentence: str) -> str:
    """Return what two copies of a sentence have in common, however they are tokenised or cased."""
    return "".join("".join(re.findall(r"(?m)^\d+\t([^\t]*)", sentence)).casefold().split())


def _lang_of(file: Path) -> str:
    return re.split("[_-]", file.name)[0]


def _copy_untested(file: Path, target: Path, tests: Iterable[Path]) -> None:
    """Copy a treebank without the sentences that are in the `tests` of its language."""
    tests = [test for test in tests if _lang_of(test) == _lang_of(file)]
    tested = set(map(_sentence_key, _sentences(tests)))
    _write_treebank(target, (s for s in _sentences([file]) if _sentence_key(s) not in tested))


def convert_ud(files: Sequence[Path], output: Path) -> None:
    """Copy treebank files into a folder for each split, as their names give it.

    The test files stay whole, and the others lose the sentences that those have.
    """
    tests = [file for file in files if file.stem.endswith("-test")]
    for file in files:
        target = output / file.stem.rpartition("-")[2] / file.name
        _copy_untested(file, target, () if file in tests else tests)


def convert_geo_funql(files: Sequence[Path], output: Path) -> None:
    """Convert multilingual GeoQuery in FunQL to JSON Lines, in its standard split.

    Different questions often have one translation. Training leaves out those of test questions.
    """
    ids = QuestionIds()
    with zipfile.ZipFile(files[0]) as archive:
        splits = {
            split: archive.read(f"{FUNQL_SPLITS}/{name}").decode().split()
            for split, name in (("train", "train-N600"), ("test", "test"))
        }
        for member in sorted(archive.namelist()):
            if named := re.fullmatch(r"geo880_tree/geoquery/geoFunql-(\w+)\.corpus", member):
                content = archive.read(member).decode()
                records = re.findall(r"(?m)^id:(\d+)\s+nl:(.*?)\s+mrl:(.*?)\s*$", content)
                rows = {
                    number: {
                        "text": text,
                        "form": form,
                        "lang": named[1],
                        "id": ids.of(number, form),
                    }
                    for number, text, form in records
                }
                train, test = ([rows[n] for n in splits[split]] for split in ("train", "test"))
                tested = {keys_of(row["text"]) for row in test}
                train = [row for row in train if keys_of(row["text"]) not in tested]
                write_questions(output / "train" / f"{named[1]}.jsonl", train)
                write_questions(output / "test" / f"{named[1]}.jsonl", test)


def convert_paper(domain: str, files: Sequence[Path], output: Path) -> None:
    """Convert the semantic parsing paper's data for `domain`, `geoqueries` or `atis`."""
    ids = QuestionIds()
    with tarfile.open(files[0]) as archive:
        for member in archive:
            path = PurePosixPath(member.name)
            wanted = path.match(f"{domain}/data/multi/??/*.txt") and path.stem in SPLITS
            if wanted and (file := archive.extractfile(member)):
                lang, split = path.parent.name, path.stem
                pairs = (line.split("\t") for line in file.read().decode().splitlines())
                rows = (
                    {"text": text, "form": form, "lang": lang, "id": ids.of(f"{split}{n}", form)}
                    for n, (text, form) in enumerate(pairs, 1)
                )
                write_questions(output / split / f"{lang}.jsonl", rows)


def convert_geo_xsemplr(files: Sequence[Path], output: Path) -> None:
    """Convert XSemPLR's GeoQuery splits, and build a lexicon from the FunQL archive, `files[0]`."""
    for file in files[1:]:
        rows = (
            {"text": text, "form": record["mr"]["funql"], "lang": lang, "id": f"{file.stem}{n}"}
            for n, record in enumerate(json.loads(file.read_bytes()), 1)
            for lang, text in record["question"].items()
        )
        write_questions(output / file.stem / "questions.jsonl", rows)
    names = []
    with zipfile.ZipFile(files[0]) as archive:
        for member in sorted(archive.namelist()):
            if named := re.fullmatch(r"geo880_tree/geoquery/geoFunql-(\w+)\.init\.corpus", member):
                pattern = r"(?m)^nl:(.*?)\s+mrl:\s+productions:\s+\*n:(\w+) -> \(\{ ' (.*?) ' \}\)"
                names += [
                    (name, f"'{constant}'", named[1], FUNQL_TYPES.get(kind, ""))
                    for name, kind, constant in re.findall(pattern, archive.read(member).decode())
                    if kind != "Num"
                ]
    with (output / "lexicon.tsv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table, delimiter="\t").writerows([("name", "constant", "lang", "type"), *names])


def convert_mtop(files: Sequence[Path], output: Path) -> None:
    """Convert MTOP. Its training file is not among these, so train on test and test on dev."""
    for file in files:
        rows = (
            {"text": text, "form": record["mr"]["slot_intent"][lang], "lang": lang}
            for record in json.loads(file.read_bytes())
            for lang, text in record["question"].items()
        )
        split = {"test": "train", "dev": "test"}[file.stem]
        write_questions(output / split / "questions.jsonl", rows)


def _by_split(files: Iterable[Path]) -> dict[tuple[str, str], list[Path]]:
    """Group files by (split, language). Czech r1.3 has several training files."""
    groups = defaultdict(list)
    for file in files:
        if named := re.match(r"([a-z]+).*-(train|dev|test)(-\w+)?\.conllu", file.name):
            groups[named[2], named[1]].append(file)
    return groups


def _write_treebank(path: Path, sentences: Iterable[str]) -> None:
    """Write CoNLL-U sentence blocks to `path`, making its folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{sentence}\n\n" for sentence in sentences), encoding="utf-8")


def _sentences(files: Iterable[Path]) -> list[str]:
    """Read the files' CoNLL-U sentence blocks, unparsed."""
    return [s for file in files for s in file.read_text(encoding="utf-8").strip().split("\n\n")]


def convert_ud_paper(files: Sequence[Path], output: Path) -> None:
    """Write the dependency paper's treebanks as one file for each split and language."""
    for (split, lang), group in _by_split(files).items():
        _write_treebank(output / split / f"{lang}.conllu", _sentences(group))


def convert_stand_in(files: Sequence[Path], output: Path) -> None:
    """Write Polish with a sampled training set. All splits of other languages are for training."""
    auxiliary = defaultdict(list)
    for (split, lang), group in _by_split(files).items():
        sentences = _sentences(group)
        if lang != "pl":
            auxiliary[lang] += sentences
            continue
        if split == "train":
            sentences = sentences[:: len(sentences) // STAND_IN_SENTENCES][:STAND_IN_SENTENCES]
        _write_treebank(output / split / "pl.conllu", sentences)
    for lang, sentences in auxiliary.items():
        _write_treebank(output / "train" / f"{lang}.conllu", sentences)


CONVERTERS = {
    "ud-paper": convert_ud_paper,
    "ud-stand-in": convert_stand_in,
    "ud": convert_ud,
    "geo-funql": convert_geo_funql,
    "geo-paper": partial(convert_paper, "geoqueries"),
    "atis-paper": partial(convert_paper, "atis"),
    "geo-xsemplr": convert_geo_xsemplr,
    "mtop": convert_mtop,
}


def fetch(pin: dict[str, str], downloads: Path) -> Path:
    """Fetch one file of pins.tsv, and return its path.

    A rebuilt file has no publisher. Without a local copy, its treebank's training file is used.

    Args:
        pin: The file's row in pins.tsv.
        downloads: The folder for fetched files.
    """
    if pin["remote"] or local_copy(pin["name"]):
        return fetch_pinned(pin["name"], pin["remote"], pin["sha256"], downloads)
    _, release, treebank, _ = pin["name"].split("/")
    files = fetch_treebank(treebank, release, downloads)
    released = next(file for file in files if file.name.endswith("-train.conllu"))
    print(f"{released.name}, which has no checksum, stands in for {pin['name']}.")
    return released


def fetch_unpinned(downloads: Path) -> Iterator[Path]:
    """Fetch the `UNPINNED` treebanks into `downloads`, skipping those that are unavailable."""
    for treebank in UNPINNED.split():
        try:
            yield from fetch_treebank(treebank, "1.3", downloads)
            print(f"{treebank} r1.3 has no checksum.")
        except MLParseError as error:
            print(f"{treebank} r1.3 is left out. {error}", file=sys.stderr)


def main(
    corpus: Annotated[str, typer.Argument(help=", ".join(CONVERTERS))],
    output: Path,
    downloads: Path = Path("assets/downloads"),
) -> None:
    """Fetch and verify CORPUS, and convert it into OUTPUT."""
    if corpus not in CONVERTERS:
        raise typer.BadParameter(f"The corpora are {', '.join(CONVERTERS)}.")
    pins = list(csv.DictReader(PINS.read_text(encoding="utf-8").splitlines(), delimiter="\t"))
    convert = CONVERTERS[corpus]
    try:
        files = [fetch(pin, downloads) for pin in pins if pin["corpus"] == corpus]
    except MLParseError as error:
        sys.exit(str(error))
    unpinned = fetch_unpinned(downloads) if corpus == "ud-paper" else ()
    convert([*files, *unpinned], output)
    print(f"Verified {len(files)} file(s) of {corpus}, and wrote {output}.")


if __name__ == "__main__":
    typer.run(main)

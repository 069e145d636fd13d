import gzip
import hashlib
import io
import tarfile

import pytest

from spacy_mlparse import MLParseError
from spacy_mlparse.data.downloads import fetch_pinned

CONTENT = b"a corpus\n"
PIN = ("ud/a.conllu", "owner/repo/raw/abc/a.conllu", hashlib.sha256(CONTENT).hexdigest())
ARCHIVE = "mirror/UniversalDependencies/UD_Toy-Tiny/archive/refs/tags/r2.10.tar.gz"


def test_a_pinned_file_is_downloaded_once(mirror, write, tmp_path):
    published = write(f"mirror/{PIN[1]}", CONTENT)
    assert fetch_pinned(*PIN, tmp_path / "out").read_bytes() == CONTENT
    published.unlink()
    assert fetch_pinned(*PIN, tmp_path / "out").read_bytes() == CONTENT


def test_a_wrong_checksum_leaves_no_file(mirror, write, tmp_path):
    write(f"mirror/{PIN[1]}", b"something else")
    with pytest.raises(MLParseError, match="SHA-256"):
        fetch_pinned(*PIN, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_local_folder_comes_first_and_mends_a_damaged_copy(mirror, write, tmp_path, monkeypatch):
    write(f"data/{PIN[0]}.gz", gzip.compress(CONTENT))
    write(f"out/{PIN[0]}", b"cut sho")
    monkeypatch.setenv("MLPARSE_DATA", str(tmp_path / "data"))
    assert fetch_pinned(*PIN, tmp_path / "out").read_bytes() == CONTENT


def test_with_neither_source_the_error_names_both_and_the_demo(mirror, tmp_path):
    with pytest.raises(MLParseError, match="127.0.0.1.*404.*MLPARSE_DATA.*spacy project run demo"):
        fetch_pinned(*PIN, tmp_path)


def test_fetch_unpacks_only_a_treebanks_own_files(mlparse, mirror, write, tmp_path):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name in ("t-ud-test.conllu", "LICENSE.txt", "stats.xml", "old/b.conllu", "../c.conllu"):
            member = tarfile.TarInfo(f"UD_Toy-Tiny-r2.10/{name}")
            member.size = len(CONTENT)
            archive.addfile(member, io.BytesIO(CONTENT))
    write(ARCHIVE, packed.getvalue())
    mlparse("fetch", "Toy-Tiny", "--release", "2.10", "-o", tmp_path / "out")
    folder = tmp_path / "out/ud/r2.10/UD_Toy-Tiny"
    files = {path for path in (tmp_path / "out").rglob("*") if path.is_file()}
    assert files == {folder / "t-ud-test.conllu", folder / "LICENSE.txt"}


def test_fetch_reports_a_damaged_archive_and_a_bad_name(mlparse, mirror, write, tmp_path):
    write(ARCHIVE, b"<html>")
    flags = ["--release", "2.10", "-o", tmp_path]
    assert "damaged" in mlparse("fetch", "Toy-Tiny", *flags, fails=True)
    assert "Expected a treebank" in mlparse("fetch", "../Toy", *flags, fails=True)

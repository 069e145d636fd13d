import gzip
import zipfile

import pytest

from spacy_mlparse import MLParseError
from spacy_mlparse.util.errors import ignore
from spacy_mlparse.util.files import UNREADABLE, read_lines


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_no_mark_is_refused_even_if_bad_lines_are_skipped(write, encoding):
    path = write("a.txt", "Tom sleeps.\n".encode(encoding))
    with pytest.raises(MLParseError, match=f"line 1: .*NUL.*--encoding {encoding}"):
        list(read_lines(path, report=ignore))
    assert list(read_lines(path, encoding)) == [(1, "Tom sleeps.")]


def test_a_stray_nul_spoils_only_its_line(write):
    errors = []
    lines = read_lines(write("a.txt", "a\nb\0\nc"), report=errors.append)
    assert [line for _, line in lines] == ["a", UNREADABLE, "c"] and "line 2" in str(errors[0])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_spreadsheet_or_an_archive_is_named_as_such(write, tmp_path, encoding):
    with zipfile.ZipFile(path := tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(MLParseError, match="a.xlsx is not text.*Save it as CSV"):
        list(read_lines(path, encoding))
    with pytest.raises(MLParseError, match="add .gz to its name"):
        list(read_lines(write("a.txt", gzip.compress(b"a")), encoding))

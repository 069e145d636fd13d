import runpy

import pytest
from helpers import ROOT

PREPARE = runpy.run_path(str(ROOT / "scripts/bundle/prepare.py"))


def sentence(number, misc="_"):
    ids = ["1", "2-3", "2", "3", "4", "5", "6", "7"]
    forms = ["Va", "al", "a", "el", "(", str(number), ")", "."]
    rows = [[n, form, *"_______", misc] for n, form in zip(ids, forms, strict=True)]
    return PREPARE["Sentence"](["# text = as it was"], rows)


@pytest.mark.parametrize("misc, is_changed", [("_", True), ("SpaceAfter=No", False)])
def test_only_a_file_that_has_lost_its_spacing_gets_it_back(misc, is_changed):
    sentences = [sentence(number, misc) for number in range(20)]
    PREPARE["restore_spacing"](sentences)
    changed = {n: s.comments for n, s in enumerate(sentences) if "as it was" not in s.comments[0]}
    assert (8 < len(changed) < 20) if is_changed else not changed
    assert all(comments == [f"# text = Va al ({n})."] for n, comments in changed.items())

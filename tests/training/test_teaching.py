import spacy
from helpers import TREEBANK, small_flags

from spacy_mlparse.dependency.pipe import DependencyParser

DATA = TREEBANK / "test/en_sample-ud-test.conllu"
FLAGS = ["--train", DATA, '--nlp.pipeline=["ml_depparser"]', *small_flags("dep")]


def test_a_teacher_labels_text_and_scores_batches(mlparse, write, tmp_path, monkeypatch):
    seen, learn = [], DependencyParser._learn_with

    def note(self, shim, instances):
        seen.extend((instance.lang, instance.teacher is not None) for instance in instances)
        return learn(self, shim, instances)

    monkeypatch.setattr(DependencyParser, "_learn_with", note)
    german = write("de.txt", "Der Hund schläft.\n\nDie Katze trinkt Milch.\n")
    swahili = write("sw.txt", "Leo mvua imenyesha.\n")
    flags = [*FLAGS, "--teacher=fast", f"--text=de={german}", f"--text=sw={swahili}"]
    mlparse("train", tmp_path / "out", *flags, "--training.max_epochs=2")
    assert set(seen) == {("en", True), ("de", True), ("sw", False)}
    nlp = spacy.load(tmp_path / "out/model-best")
    assert sorted(nlp.get_pipe("ml_depparser").languages) == ["de", "en", "sw"]
    assert list(nlp.meta["performance"]["conll_per_lang"]) == ["en"]
    assert nlp.meta["training_words"]["de"] == 9
    (labelled,) = tmp_path.glob("out/model-labelled/de-*")
    assert "\tHund\tHund\tNOUN\t" in labelled.read_text(encoding="utf-8")
    made = labelled.stat().st_mtime_ns
    mlparse("train", tmp_path / "out", *flags, "--training.max_epochs=3", "--resume")
    assert labelled.stat().st_mtime_ns == made


def test_text_needs_a_teacher_a_language_and_words(mlparse, write, tmp_path):
    empty, out = write("a.txt", "\n"), tmp_path / "out"
    for flags, message in [
        ([f"--text=de={empty}"], "--text needs --teacher"),
        ([f"--text={empty}", "--teacher=fast"], "Name the language"),
        ([f"--text=de={empty}", "--teacher=fast"], "a.txt has no text"),
    ]:
        assert message in mlparse("train", out, *FLAGS, *flags, fails=True)

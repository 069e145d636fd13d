"""The pages, in headless Chromium. MLPARSE_SCREENSHOTS names a folder for screenshots."""

import os
import random
import re
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from helpers import assert_valid_conllu
from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver.support.expected_conditions import staleness_of
from selenium.webdriver.support.wait import WebDriverWait
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_mlparse.views.curves import write_curves
from spacy_mlparse.views.docs import draw_doc
from spacy_mlparse.views.pages import write_page

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server"""
MARKUP = """</textarea><img src=x onerror="document.title='x'"> & <b>bold</b>"""

DESKTOP, PHONE = 1280, 360
LAPTOP_SENTENCE = "The quick brown fox jumped over the lazy dog near the old river yesterday"


class Page:
    """Drives the demo page through a Selenium `driver`."""

    def __init__(self, driver):
        self.driver = driver

    def all(self, selector):
        """Return the elements that match a CSS selector."""
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        """Return the text of each element that matches a CSS selector."""
        return [element.get_attribute("textContent") for element in self.all(selector)]

    def parse(self, text):
        """Submit `text`, and wait for the next page."""
        (box,) = self.all("textarea")
        self.driver.execute_script("arguments[0].value = arguments[1]", box, text)
        self.all("button")[0].click()
        self.wait_until_gone(box)

    def wait_until_gone(self, element):
        """Wait for the page that replaces an element's."""
        WebDriverWait(self.driver, 60, 0.05, [WebDriverException]).until(staleness_of(element))

    def emulate(self, width, scheme="light"):
        """Set the screen's width and colour scheme."""
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": width == PHONE}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def boxes(self, selector):
        """Return the rectangle of each visible element that matches a CSS selector."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter(e => e.checkVisibility()).map(e => e.getBoundingClientRect())"""
        return self.driver.execute_script(script, selector)

    def screenshot(self, name):
        """Save `name.png` in MLPARSE_SCREENSHOTS, if that is set."""
        if folder := os.environ.get("MLPARSE_SCREENSHOTS"):
            self.driver.save_screenshot(str(Path(folder) / f"{name}.png"))


@pytest.fixture(scope="module")
def chrome():
    """A browser that reaches only loopback."""
    browser, driver = (
        shutil.which("chromium") or shutil.which("google-chrome"),
        shutil.which("chromedriver"),
    )
    if not (browser and driver):
        pytest.skip("chromium and chromedriver are not both on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    for flag in (
        *FLAGS.split(),
        *as_root,
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(flag)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
            yield chrome


@pytest.fixture
def page(chrome, serve, joined, tmp_path):
    """Serve the joined pipeline, and open its page."""
    downloads = {"behavior": "allow", "downloadPath": str(tmp_path)}
    chrome.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
    (page := Page(chrome)).emulate(DESKTOP)
    chrome.get(serve(joined))
    return page


def test_typed_text_shows_its_parses_and_downloads_as_conllu(page, tmp_path):
    page.all("summary")[0].click()
    page.all("input[name=in-es]")[0].send_keys("¿Qué sopas llevan ajo?")
    page.parse("Which soups contain garlic?")
    page.screenshot("desktop")
    assert page.texts(".language")[0].startswith("English, detected")
    assert page.texts(".form code") == ["with", "dishes", "soup", "'garlic'"]
    assert page.texts("caption") == ["Attention: English", "Attention: Spanish"]
    assert [tree.is_displayed() for tree in page.all(".diagram")] == [True, False, False]
    shown = [key.get_attribute("data-key") for key in page.all("[data-key]") if key.is_displayed()]
    assert {"tree", "change"} <= set(shown)
    page.all("a[download]")[0].click()
    WebDriverWait(page.driver, 60, 0.05).until(lambda _: (tmp_path / "parse.conllu").exists())
    assert "\tgarlic\t" in (tmp_path / "parse.conllu").read_text()
    assert_valid_conllu(tmp_path / "parse.conllu")
    assert not page.driver.execute_script("return performance.getEntriesByType('resource')")


def test_markup_stays_text_and_a_phone_needs_no_sideways_scrolling(page):
    page.emulate(PHONE)
    for name, text in (("markup", MARKUP), ("arabic", "ذهب الولد إلى المدرسة في الصباح")):
        page.parse(text)
        page.screenshot(name)
        assert page.all("textarea")[0].get_attribute("value") == text
        assert "".join(page.texts(".text")).replace(" ", "") == text.replace(" ", "")
        assert not page.all("img, b") and page.driver.title == "spacy-mlparse"
        assert page.driver.execute_script("return document.documentElement.scrollWidth") == PHONE


def test_a_language_that_only_one_component_lacks_is_said_to_be_so(page):
    page.parse("Welche Suppen enthalten Knoblauch und wie viele Salate gibt es überhaupt?")
    (notice,) = page.texts(".notice.language")
    assert "none of ml_depparser's languages" in notice and "its tree is" in notice
    assert page.texts(".read-as") == ["The semantic parser read this as German."]


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_two_questions_get_a_form_each_unless_they_are_to_be_one(page, joined, gap):
    questions = ["Which soups contain garlic?", "How many salads contain eggs?"]
    page.parse(gap.join(questions))
    page.screenshot("questions")
    assert page.texts(".answer > p > code") == [joined(q)._.logical_form for q in questions]
    page.all("input[name=whole]")[0].click()
    page.parse(gap.join(questions))
    assert len(page.all(".answer")) == 1 and "read as one" in page.texts(".questions")[0]
    page.all("input[name=whole]")[0].click()
    page.parse("Which soups does Dr. Oetker make in St. Louis?")
    assert len(page.all(".answer")) == 1 and not page.all(".questions")


def test_after_back_the_box_holds_the_text_that_is_drawn(page):
    for text in ("Tom sleeps.", "Ala ma kota."):
        (box,) = page.all("textarea")
        box.clear()
        box.send_keys(text)
        page.all("button")[0].click()
        page.wait_until_gone(box)
    page.driver.back()
    assert (
        page.texts(".text") == [page.all("textarea")[0].get_attribute("value")] == ["Tom sleeps."]
    )


@pytest.mark.parametrize("text", ["The old dog saw them.", "ذهب الولد إلى المدرسة في الصباح"])
def test_on_a_phone_a_word_stays_in_sight_beside_its_features(chrome, tmp_path, bundle, text):
    page = open_page(chrome, tmp_path, bundle(text))
    page.emulate(PHONE)
    scroll = "arguments[0].scrollLeft = arguments[0].dir == 'rtl' ? -9999 : 9999"
    chrome.execute_script(scroll, table := page.all(".words")[0])
    page.screenshot(f"scrolled-{table.get_attribute('dir')}")
    assert abs(table.get_property("scrollLeft")) > 200
    on_top = "const [x, y] = arguments; return document.elementFromPoint(x, y).textContent"
    seen = [
        chrome.execute_script(on_top, middle(box, "x"), middle(box, "y"))
        for box in page.boxes(".words tbody th bdi")
    ]
    assert seen == page.texts(".words tbody th") and seen


def test_frames_and_second_best_heads_are_shown(chrome, tmp_path, bundle):
    doc = bundle("The bank was sued by Ana. She never paid.")
    parser = bundle.get_pipe("ml_depparser")
    for token in doc:
        token._.ml_head_prob = 0.4 if token.text == "Ana" else 0.9
    page = open_page(chrome, tmp_path, doc, bundle)
    page.screenshot("frames")
    assert [text.split()[-1] for text in page.texts(".predicate")] == ["sue", "pay"]
    assert page.texts(".predicate .marked") == ["not"]
    assert set(page.texts(".argument")) == {"patient The bank", "agent Ana", "agent She"}
    (second,), (shown,) = parser.next_heads(doc)[0][5], page.texts(".second-head")
    other = f"{second['deprel']} of “{doc[second['head'] - 1]}”" if second["head"] else "the root"
    assert shown.startswith(f"“Ana” is obl:agent of “sued”, 40%, or else {other}, ")
    page.emulate(PHONE)
    assert chrome.execute_script("return document.documentElement.scrollWidth") == PHONE


def test_brackets_and_quotes_face_as_they_do_in_right_to_left_text(chrome, tmp_path):
    page, _ = open_tree(chrome, tmp_path, ["«", "שלום", "»", "(", "C++", ")"], "he")
    for selector in (".word bdi", ".words tbody th bdi"):
        directions = [word.value_of_css_property("direction") for word in page.all(selector)]
        assert directions == ["rtl", "rtl", "rtl", "rtl", "ltr", "rtl"]


def test_every_curve_marks_the_best_step(chrome, tmp_path):
    points = [(step, {"las": score}) for step, score in ((100, 60), (200, 80), (300, 70))]
    write_curves(tmp_path / "curves.html", points, points, 200)
    chrome.get((tmp_path / "curves.html").as_uri())
    (page := Page(chrome)).emulate(DESKTOP)
    page.screenshot("curves")
    marks, dots = ([middle(b, "x") for b in page.boxes(s)] for s in (".best line", "circle"))
    assert marks == pytest.approx(dots[1::3], abs=1)
    assert page.texts(".best text") == ["best: step 200"] * 2


def test_the_api_page_loads_only_from_the_server(page):
    page.all("a[href=docs]")[0].click()
    WebDriverWait(page.driver, 60, 0.05).until(lambda _: page.all(".opblock"))
    paths = ["/health", "/parse", "/v1/chat/completions", "/v1/models"]
    assert page.texts(".opblock-summary-path") == paths
    loaded = page.driver.execute_script("return performance.getEntriesByType('resource')")
    assert loaded and all(item["name"].startswith("http://127.0.0.1:") for item in loaded)


def open_tree(chrome, tmp_path, words, lang="en"):
    """Open the page of a random tree over `words`. Return the page and each word's head."""
    rng, heads = random.Random(0), [0] * len(words)
    order = rng.sample(range(len(words)), len(words))
    for place, word in enumerate(order):
        heads[word] = rng.choice(order[:place] or [word])
    labels = [rng.choice(["cc", "nsubj:pass", "obl"]) for _ in words]
    doc = Doc(Vocab(), words, heads=heads, deps=labels)
    doc._.ml_lang = lang
    return open_page(chrome, tmp_path, doc), heads


def open_page(chrome, tmp_path, doc, nlp=None):
    write_page(tmp_path / "tree.html", "parses.html", sections=[draw_doc(doc, nlp)])
    chrome.get((tmp_path / "tree.html").as_uri())
    (page := Page(chrome)).emulate(DESKTOP)
    return page


def middle(box, axis):
    return box[axis] + box["width" if axis == "x" else "height"] / 2


@pytest.mark.parametrize("lang", ["en", "he"])
def test_arcs_join_their_words_and_hold_their_labels_on_a_laptop(chrome, tmp_path, lang):
    words = [*LAPTOP_SENTENCE.split()[:-1], "אתמול"]
    page, heads = open_tree(chrome, tmp_path, words, lang)
    forms = page.boxes(".word bdi")
    ordered = forms[::-1] if lang == "he" else forms
    assert len(forms) == 14 and ordered[0]["left"] > 0 and ordered[-1]["right"] < DESKTOP
    assert all(left["right"] < right["left"] for left, right in pairwise(ordered))
    arcs = zip(page.boxes(".diagram .arc"), page.boxes(".diagram .label"), heads, strict=True)
    for word, (arc, label, head) in enumerate(arcs):
        assert arc["left"] < label["left"] and label["right"] < arc["right"]
        if head != word:
            ends = sorted(middle(forms[end], "x") for end in (word, head))
            assert [arc["left"], arc["right"]] == pytest.approx(ends, abs=7)


@pytest.mark.parametrize("width, size", [(DESKTOP, 60), (PHONE, 60), (PHONE, 14)])
def test_a_tree_that_is_too_wide_is_drawn_downwards(chrome, tmp_path, width, size):
    page, heads = open_tree(chrome, tmp_path, (LAPTOP_SENTENCE.split() * 5)[:size])
    page.emulate(width)
    forms = page.boxes(".words tbody th")
    assert not page.boxes(".diagram") and len(forms) == size and forms[0]["right"] < width
    # A line runs to the nearest row that has the head, or another of its dependents.
    dependents = [word for word, head in enumerate(heads) if head != word]
    for word, line in zip(dependents, page.boxes(".words .arc i"), strict=True):
        step = 1 if heads[word] > word else -1
        rows = range(word + step, heads[word], step)
        end = next((row for row in rows if heads[row] == heads[word]), heads[word])
        ends = sorted(middle(forms[row], "y") for row in (word, end))
        assert [line["top"], line["bottom"]] == pytest.approx(ends, abs=1)


def test_pointing_at_a_word_lights_its_arcs_and_no_others(chrome, tmp_path):
    page, heads = open_tree(chrome, tmp_path, LAPTOP_SENTENCE.split())
    script = "return [...document.querySelectorAll('.arc')].map(e => getComputedStyle(e).color)"
    before, word = chrome.execute_script(script), max(heads, key=heads.count)
    for selector in (".word", ".words tbody th"):
        webdriver.ActionChains(chrome, 0).move_to_element(page.all(selector)[word]).perform()
        lit = [old != new for old, new in zip(before, chrome.execute_script(script), strict=True)]
        assert lit == [word in arc for arc in enumerate(heads)] * 2


def test_dark_mode_gives_light_text_on_a_dark_page(chrome, tmp_path):
    page, _ = open_tree(chrome, tmp_path, ["a", "b"])

    def brightness(selector, name):
        colour = page.all(selector)[0].value_of_css_property(name)
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    assert brightness("body", "background-color") > 200 > 60 > brightness(".arc", "color")
    page.emulate(DESKTOP, "dark")
    assert brightness("body", "background-color") < 60 < 200 < brightness(".arc", "color")

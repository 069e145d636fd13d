"""The demo page, in headless Chromium. MLPARSE_SCREENSHOTS names a folder for screenshots."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import assert_valid_conllu
from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver.support.expected_conditions import staleness_of
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server"""
MARKUP = """</textarea><img src=x onerror="document.title='x'"> & <b>bold</b>"""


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
        box.clear()
        box.send_keys(text)
        self.all("button")[0].click()
        WebDriverWait(self.driver, 60, 0.05, [WebDriverException]).until(staleness_of(box))

    def screenshot(self, name):
        """Save `name.png` in MLPARSE_SCREENSHOTS, if that is set."""
        if folder := os.environ.get("MLPARSE_SCREENSHOTS"):
            self.driver.save_screenshot(str(Path(folder) / f"{name}.png"))


@pytest.fixture
def page(serve, joined, tmp_path, monkeypatch):
    """Serve the joined pipeline, and open its page in a browser that reaches only loopback."""
    browser, driver = (
        shutil.which("chromium") or shutil.which("google-chrome"),
        shutil.which("chromedriver"),
    )
    if not (browser and driver):
        pytest.skip("chromium and chromedriver are not both on PATH")
    monkeypatch.setenv("SE_OFFLINE", "true")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    for flag in (
        *FLAGS.split(),
        *as_root,
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(tmp_path)})
    url = serve(joined)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.set_window_size(1100, 900)
        chrome.get(url)
        yield Page(chrome)


def test_typed_text_shows_its_parses_and_downloads_as_conllu(page, tmp_path):
    page.all("summary")[0].click()
    page.all("input[name=in-es]")[0].send_keys("¿Qué sopas llevan ajo?")
    page.parse("Which soups contain garlic?")
    page.screenshot("desktop")
    assert page.texts("article .note")[0] == "Language: en, detected"
    assert page.texts(".form code") == ["with", "dishes", "soup", "'garlic'"]
    assert page.texts("caption") == ["Attention: en", "Attention: es"]
    assert page.texts("article summary") == ["Other trees", "Other forms"]
    assert [tree.is_displayed() for tree in page.all("svg.tree")] == [True, False, False]
    page.all("a[download]")[0].click()
    WebDriverWait(page.driver, 60, 0.05).until(lambda _: (tmp_path / "parse.conllu").exists())
    assert "\tgarlic\t" in (tmp_path / "parse.conllu").read_text()
    assert_valid_conllu(tmp_path / "parse.conllu")
    assert not page.driver.execute_script("return performance.getEntriesByType('resource')")


def test_markup_stays_text_and_a_phone_needs_no_sideways_scrolling(page):
    phone = {"width": 360, "height": 900, "deviceScaleFactor": 1, "mobile": True}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    for name, text in (("markup", MARKUP), ("arabic", "ذهب الولد إلى المدرسة في الصباح")):
        page.parse(text)
        page.screenshot(name)
        assert page.all("textarea")[0].get_attribute("value") == text
        assert "".join(page.texts(".text")).replace(" ", "") == text.replace(" ", "")
        assert not page.all("img, b") and page.driver.title == "spacy-mlparse"
        assert page.driver.execute_script("return document.documentElement.scrollWidth") == 360
    assert page.all(".text")[0].value_of_css_property("direction") == "rtl"
    (first,) = [word for word in page.all(".displacy-word")[:6] if word.text == "ذهب"]
    assert 180 < first.location["x"] < 360

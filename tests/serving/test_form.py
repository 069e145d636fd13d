"""What the page answers to forms, without a browser."""

import re
import urllib.error
import urllib.request
from html import unescape
from urllib.parse import urlencode

SPANISH = "¿Qué sopas llevan ajo?"


def submit(url, page="", **fields):
    """Send `fields` with the hidden ones of an earlier `page`. Return the status and the page."""
    hidden = dict(re.findall(r'type="hidden" name="(.*?)" value="(.*?)"', page))
    form = {name.replace("_", "-"): value for name, value in fields.items()} | hidden
    try:
        with urllib.request.urlopen(url, urlencode(form).encode(), 120) as response:
            return response.status, unescape(response.read().decode())
    except urllib.error.HTTPError as error:
        return error.code, unescape(error.read().decode())


def test_a_blank_or_oversized_text_gets_the_form_back_with_a_message(serve, sem):
    url = serve(sem, most_bytes=20_000)
    for text, status, message, kept in [
        ("", 422, "nothing to parse", ""),
        (" \n", 422, "nothing to parse", " \n"),
        ("a" * 10_001, 422, "10,001 characters", "a" * 10_001),
        ("a" * 500_000, 413, "limit of 20,000 bytes", "a" * (20_000 - len("text="))),
    ]:
        found, page = submit(url, text=text)
        assert found == status and message in re.search('role="alert">(.*)', page)[1]
        assert f">\n{kept}</textarea>" in page


def test_a_translation_from_the_last_question_is_held_back_until_it_is_confirmed(serve, sem):
    url, other = serve(sem), {"text": "How many salads contain eggs?", "in_es": SPANISH}
    _, first = submit(url, text="Which soups contain garlic?", in_es=SPANISH)
    _, refused = submit(url, first, text="", in_es=SPANISH)
    _, second = submit(url, refused, **other)
    _, confirmed = submit(url, second, **other)
    _, edited = submit(url, first, **{**other, "in_es": "¿Cuántas ensaladas llevan huevos?"})
    pages = first, second, confirmed, edited
    assert ["with the Spanish" in page for page in pages] == [True, False, True, True]
    assert ["into Spanish was not used" in page for page in pages] == [False, True, False, False]
    assert f'value="{SPANISH}"' in second


def test_languages_are_offered_by_name_and_the_choice_is_kept(serve, sem):
    _, page = submit(serve(sem), text="Ala ma kota.", lang="pl")
    options = re.findall(r'<option value="\w*"( selected)?>(\w+)', page)
    assert [name for _, name in options] == ["Detect", "English", "German", "Polish", "Spanish"]
    assert [name for is_selected, name in options if is_selected] == ["Polish"]

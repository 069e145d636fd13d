import json
import urllib.error
import urllib.request
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest
import spacy
from helpers import assert_valid_conllu

from spacy_mlparse.serving.schemas import ParseResponse

QUESTION, FORM = "Which soups contain garlic?", "with(dishes(soup), 'garlic')"


def fetch(url, body=None, content_type="application/json"):
    """GET `url`, or POST `body` as JSON or raw bytes. Return the status and the decoded reply."""
    data = json.dumps(body).encode() if isinstance(body, dict | list) else body
    request = urllib.request.Request(url, data, {"Content-Type": content_type})
    try:
        with urllib.request.urlopen(request, timeout=120) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error) if error.code != 413 else None


def test_one_text_and_a_batch_get_the_rows_of_the_command(
    serve, joined, joined_model, mlparse, write
):
    rows = [{"text": "Ala ma kota.", "lang": "pl"}, {"text": ""}, {"text": QUESTION}]
    path = write("q.jsonl", "\n".join(map(json.dumps, rows)))
    expected = list(map(json.loads, mlparse("parse", path, "--model", joined_model).splitlines()))
    assert all(row.pop("source") for row in expected)
    url = serve(joined) + "/parse"
    assert fetch(url, {"texts": [rows[0], "", QUESTION]}) == (200, {"results": expected})
    extras = {"alternatives": 2, "conllu": True, "probabilities": True}
    status, answer = fetch(url, {"text": QUESTION, **extras})
    assert ParseResponse(**answer).model_dump(exclude_unset=True) == answer
    (result,) = answer["results"]
    assert [result["form"], len(result["sentences"][0]["best_trees"])] == [FORM, 2]
    assert result["best_forms"][0]["form"] == FORM and len(result["best_forms"]) == 2
    word, token = result["sentences"][0]["words"][0], joined(QUESTION)[0]
    probs = [token._.ml_head_prob, token._.ml_label_prob]
    assert [word["head_prob"], word["label_prob"]] == pytest.approx(probs, abs=1e-3)
    assert_valid_conllu(write("out.conllu", result["conllu"]))


def test_head_answers_as_get_does_without_a_body(serve, joined):
    with closing(HTTPConnection(urlsplit(serve(joined)).netloc)) as connection:
        for path in ("/", "/health"):
            connection.request("GET", path)
            length = str(len(connection.getresponse().read()))
            connection.request("HEAD", path)
            head = connection.getresponse()
            assert (head.status, head.headers["Content-Length"], head.read()) == (200, length, b"")


def test_it_describes_itself(serve, joined):
    url = serve(joined)
    health = fetch(f"{url}/health")[1]
    assert health["languages"] == ["de", "en", "es", "pl"]
    assert health["language_names"]["pl"] == "Polish"
    paths = fetch(f"{url}/openapi.json")[1]["paths"]
    assert set(paths["/parse"]["post"]["responses"]) == {"200", "400", "413", "422", "503"}


def test_a_bad_body_is_refused_by_its_field(serve, sem_model):
    strict = {"components.ml_semparser.unknown_lang": "error"}
    url = serve(spacy.load(sem_model, config=strict)) + "/parse"
    for body, place in [
        ({"text": 5}, ["text"]),
        ({"txet": "a"}, ["txet"]),
        ({"text": "a", "lang": "fi"}, ["lang"]),
        ({"texts": ["a"], "lang": "fi"}, ["lang"]),
        ({"texts": ["a", {"text": "b", "lang": "?"}]}, ["texts", 1, "lang"]),
        ({"texts": ["a", "b " * 3000]}, ["texts", 1, "text"]),
        ({"texts": ["a"] * 1001}, ["texts"]),
        ({"text": "a", "translations": {"fi": "b"}}, ["translations"]),
        ({"text": "\ud800"}, ["text"]),
        ({"text": "a", "alternatives": float("nan")}, ["alternatives"]),
        ({}, []),
        (b'{"text": ', [9]),
    ]:
        status, answer = fetch(url, body)
        assert status == 422 and answer["detail"][0]["loc"] == ["body", *place], body
    assert fetch(url, {"text": QUESTION})[0] == 200


def test_a_body_that_cannot_be_read_gets_its_cause(serve, sem):
    url = serve(sem) + "/parse"
    for body, status, cause in [
        ('{"text": "café"}'.encode("cp1252"), 400, "not UTF-8: it has 0xe9 at byte 13"),
        (b"[" * 50_000, 400, "nested too deeply"),
        (b"{'text': 'a'}", 422, "double quotes"),
    ]:
        found, answer = fetch(url, body)
        assert found == status and cause in str(answer["detail"])
    status, answer = fetch(url, {"text": "a"}, "text/plain")
    assert status == 422 and "Content-Type is text/plain" in answer["detail"][0]["msg"]
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("POST", "/parse", b'{"text": "a"}')
        (detail,) = json.load(connection.getresponse())["detail"]
    assert detail["loc"] == ["header", "content-type"] and "is missing" in detail["msg"]


def test_an_oversized_body_gets_413_whether_or_not_it_gives_its_length(serve, sem):
    url, body = serve(sem, most_bytes=100) + "/parse", json.dumps({"text": "a" * 100}).encode()
    assert [fetch(url, body)[0], fetch(url, iter([body]))[0]] == [413, 413]


def test_the_command_listens_on_loopback_by_default(mlparse, sem_model, monkeypatch):
    calls = []
    monkeypatch.setattr("uvicorn.run", lambda app, **settings: calls.append(settings))
    mlparse("serve", "--model", sem_model)
    assert (calls[0]["host"], calls[0]["port"]) == ("127.0.0.1", 8000)


def test_the_commands_threshold_makes_the_parser_abstain(mlparse, sem_model, run_app, monkeypatch):
    urls = []
    monkeypatch.setattr("uvicorn.run", lambda app, **_: urls.append(run_app(app)))
    for threshold in (0, 1):
        mlparse("serve", "--model", sem_model, "--threshold", threshold)
    answers = [fetch(f"{url}/parse", {"text": QUESTION})[1] for url in urls]
    assert [answer["results"][0]["form"] for answer in answers] == [FORM, None]


def test_text_in_none_of_the_languages_is_parsed_with_one_warning(serve, bundle):
    url, known = serve(bundle), "The dog sleeps in the garden all day."
    unknown = "ᐃᓄᒃᑎᑐᑦ ᐅᖃᐅᓯᖅ ᓄᓇᕗᒥ ᐊᑐᖅᑕᐅᕗᖅ. ᑕᒪᕐᒥᒃ ᐃᓄᐃᑦ ᐃᓅᓕᓵᖅᐳᑦ."
    _, answer = fetch(f"{url}/parse", {"texts": [unknown, known, f"{known}\n\nᐃᓄᒃᑎᑐᑦ ᐅᖃᐅᓯᖅ ᓄᓇᕗᒥ."]})
    assert ParseResponse(**answer).model_dump(exclude_unset=True) == answer
    assert [result["detected_lang"] for result in answer["results"]] == ["und", "en", "en"]
    assert answer["results"][0]["sentences"] and "In 2 of 3 text" in answer["warning"]
    assert 0.5 < answer["results"][1]["lang_prob"] <= 1
    for body in ({"text": known}, {"text": unknown, "lang": "en"}):
        assert "warning" not in fetch(f"{url}/parse", body)[1]
    with urllib.request.urlopen(url, urlencode({"text": unknown}).encode()) as response:
        page = response.read().decode()
    assert page.count("It was parsed anyway") == 1 and 'class="tree' in page


def test_a_request_may_list_the_languages_to_detect_among(serve, bundle):
    url, dutch = serve(bundle) + "/parse", "De kinderen spelen buiten in de tuin."
    texts = [dutch, {"text": dutch, "lang": "af,fr"}, {"text": dutch, "lang": ["nl"]}]
    _, answer = fetch(url, {"texts": texts, "lang": ["de", "fr"]})
    assert [row["sentences"][0]["lang"] for row in answer["results"]] == ["de", "af", "nl"]
    for lang, message in (
        ([], "is empty"),
        (["de", "zzz"], "no language 'zzz'"),
        ([1], "a language"),
    ):
        status, answer = fetch(url, {"text": dutch, "lang": lang})
        (fault,) = answer["detail"]
        assert (status, fault["loc"]) == (422, ["body", "lang"]) and message in fault["msg"]

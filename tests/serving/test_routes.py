import json
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import spacy
from helpers import assert_valid_conllu

from spacy_mlparse.serving.schemas import ParseResponse

QUESTION, FORM = "Which soups contain garlic?", "with(dishes(soup), 'garlic')"


def fetch(url, body=None):
    """GET `url`, or POST `body` as JSON or raw bytes. Return the status and the decoded reply."""
    data = json.dumps(body).encode() if isinstance(body, dict | list) else body
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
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
    url = serve(joined) + "/parse"
    assert fetch(url, {"texts": [rows[0], "", QUESTION]}) == (200, {"results": expected})
    status, answer = fetch(url, {"text": QUESTION, "alternatives": 2, "conllu": True})
    assert ParseResponse(**answer).model_dump(exclude_unset=True) == answer
    (result,) = answer["results"]
    assert [result["form"], len(result["sentences"][0]["best_trees"])] == [FORM, 2]
    assert result["best_forms"][0]["form"] == FORM and len(result["best_forms"]) == 2
    assert_valid_conllu(write("out.conllu", result["conllu"]))


def test_it_describes_itself(serve, joined):
    url = serve(joined)
    assert fetch(f"{url}/health")[1]["languages"] == ["de", "en", "es", "pl"]
    paths = fetch(f"{url}/openapi.json")[1]["paths"]
    assert set(paths["/parse"]["post"]["responses"]) == {"200", "413", "422", "503"}


def test_a_bad_body_is_refused_by_its_field(serve, sem):
    url = serve(sem) + "/parse"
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
        assert (status, answer["detail"][0]["loc"]) == (422, ["body", *place]), body
    assert fetch(url, b"\xff")[0] in (400, 422)
    assert fetch(url, {"text": QUESTION})[0] == 200


def test_an_oversized_body_gets_413_whether_or_not_it_gives_its_length(serve, sem):
    url, body = serve(sem, most_bytes=100) + "/parse", json.dumps({"text": "a" * 100}).encode()
    assert [fetch(url, body)[0], fetch(url, iter([body]))[0]] == [413, 413]


def test_waiting_requests_share_a_batch_and_the_excess_gets_503(serve, sem_model, monkeypatch):
    nlp, sizes, started, release = spacy.load(sem_model), [], threading.Event(), threading.Event()
    pipe = nlp.pipe

    def blocking_pipe(docs):
        sizes.append(len(docs))
        started.set()
        release.wait(60)
        return pipe(docs)

    def burst(url, bodies):
        """Send the other bodies while the first is being parsed, and return all replies."""
        started.clear(), release.clear()
        with ThreadPoolExecutor(len(bodies)) as pool:
            replies = [pool.submit(fetch, f"{url}/parse", bodies[0])]
            started.wait(60)
            replies += [pool.submit(fetch, f"{url}/parse", body) for body in bodies[1:]]
            while fetch(f"{url}/health")[1]["waiting"] < len(bodies) - 1:
                time.sleep(0.01)
            assert fetch(f"{url}/parse", bodies[0])[0] == 503
            release.set()
        return [reply.result() for reply in replies]

    monkeypatch.setattr(nlp, "pipe", blocking_pipe)
    url, bodies = serve(nlp, most_waiting=8), [{"text": f"I have {n} minutes."} for n in range(9)]
    texts = [answer["results"][0]["text"] for _, answer in burst(url, bodies)]
    assert texts == [body["text"] for body in bodies] and sizes == [1, 8]
    bodies[4]["lang"] = "fi"
    assert [status for status, _ in burst(url, bodies)] == [200] * 4 + [422] + [200] * 4


def test_the_command_listens_on_loopback_by_default(mlparse, sem_model, monkeypatch):
    calls = []
    monkeypatch.setattr("uvicorn.run", lambda app, **settings: calls.append(settings))
    mlparse("serve", "--model", sem_model)
    assert (calls[0]["host"], calls[0]["port"]) == ("127.0.0.1", 8000)

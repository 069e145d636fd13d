"""`mlparse serve` under many clients on loopback, against `nlp.pipe` on the same texts."""

import http.client
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
import typer
from measures import read_words, seconds
from spacy.util import minibatch

from spacy_mlparse.pretrained.loading import load_model
from spacy_mlparse.views.output import as_row

LONG_TEXT = 150_000  # Characters. As JSON escapes, they still fit the default --max-bytes.


def client(port: int, texts: Sequence[str]) -> list[tuple[dict | None, float]]:
    """Each text's result, or None, and the seconds that it took."""
    connection, replies = http.client.HTTPConnection("127.0.0.1", port), []
    for text in texts:
        start, body = time.perf_counter(), json.dumps({"text": text}).encode()
        connection.request("POST", "/parse", body, {"Content-Type": "application/json"})
        result = json.load(connection.getresponse()).get("results", [None])[0]
        replies.append((result, time.perf_counter() - start))
    return replies


def load_test(
    port: int, texts: Sequence[str], clients: int
) -> tuple[list[dict | None], float, float]:
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        shares = list(
            pool.map(client, [port] * clients, (texts[n::clients] for n in range(clients)))
        )
    taken = time.perf_counter() - start
    replies = [shares[n % clients][n // clients] for n in range(len(texts))]
    return [result for result, _ in replies], taken, statistics.median(wait for _, wait in replies)


def waits_beside(port: int, long_text: str, short_text: str) -> tuple[float, list[float]]:
    """The seconds that a long text takes, and those of each short request sent meanwhile."""
    with ThreadPoolExecutor(1) as pool:
        long, waits = pool.submit(client, port, [long_text]), list[float]()
        while not (waits and long.done()):
            waits.append(client(port, [short_text])[0][1])
    return long.result()[0][1], waits


def main(treebank: Path, model: str | None = None, clients: int = 32, rounds: int = 3) -> None:
    torch.set_num_threads(1)
    nlp, sentences = load_model(model), [sentence.text for sentence in read_words(treebank)]
    command = [
        sys.executable,
        "-m",
        "spacy_mlparse",
        "serve",
        "--port=0",
        *["--model", model] * bool(model),
    ]
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            port = int(
                next(m for line in server.stderr if (m := re.search(r"127.0.0.1:(\d+)", line)))[1]
            )
            print("Sentences | Piped a second | Served a second | Share | Wait, ms | Wrong or lost")
            for size in (1, 10):
                texts = [" ".join(group) for group in minibatch(sentences, size)]
                expected = [as_row(doc, {}) for doc in nlp.pipe(texts)]
                runs, wrong = [], 0
                for _ in range(rounds):
                    alone = seconds(lambda texts=texts: list(nlp.pipe(texts)))
                    found, taken, wait = load_test(port, texts, clients)
                    wrong += sum(a != b for a, b in zip(found, expected, strict=True))
                    runs.append((len(texts) / alone, len(texts) / taken, wait))
                piped, served, wait = map(statistics.median, zip(*runs, strict=True))
                cells = (
                    size,
                    f"{piped:.0f}",
                    f"{served:.0f}",
                    f"{served / piped:.0%}",
                    f"{1000 * wait:.0f}",
                )
                print(*cells, f"{wrong} of {rounds * len(texts):,}", sep=" | ")
            whole = " ".join(sentences)[:LONG_TEXT]
            taken, waits = waits_beside(port, whole, sentences[0])
            print(
                f"Beside a text of {len(whole):,} characters, which took {taken:.1f} s, one "
                f"sentence waited {1000 * statistics.median(waits):.0f} ms, and at most "
                f"{1000 * max(waits):.0f}."
            )
        finally:
            server.terminate()


if __name__ == "__main__":
    typer.run(main)

"""Start a server on the loopback address, load it with a fixed number of requests, and print its latency and rate.

python scripts/load.py SENTENCES --model DIR [--model DIR]... [--requests N]
"""

import argparse
import asyncio
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import uvloop

from reordernat import Translator

CLIENT_COUNT = 32
ROUND_COUNT = 5


class RequestCase(NamedTuple):
    request: bytes
    expected_response: Any = None
    """None if the request must be rejected."""
    is_abandoned: bool = False


def encode_request(body: bytes, request_line: str = "POST /translate") -> bytes:
    head = (
        f"{request_line} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    )
    return head.encode() + b"\r\n\r\n" + body


def create_case(translator: Translator, text: str | list[str], **options: Any) -> RequestCase:
    fields = {"q": text, "source": translator.source_lang, "target": translator.target_lang, **options}
    return RequestCase(
        encode_request(json.dumps(fields).encode()), {"translatedText": translator.translate(text, **options)}
    )


def create_mixed_case(translators: list[Translator], sentences: list[str], rng: random.Random) -> RequestCase:
    translator, text, draw = rng.choice(translators), rng.choice(sentences), rng.random()
    if draw < 0.15:
        return create_case(translator, text, glossary={rng.choice(text.split()): f"Term{rng.randrange(10**6)}"})
    if draw < 0.3:
        return create_case(translator, "<p><b>{}</b> {}</p>".format(*text.partition(" ")[::2]), format="html")
    if draw < 0.34:
        return create_case(translator, rng.sample(sentences, rng.choice((2, 3, 20))))
    valid_case = create_case(translator, text)
    if draw < 0.4:
        body = valid_case.request.partition(b"\r\n\r\n")[2]
        return RequestCase(
            encode_request(rng.choice((body[:-3], b"[" * 999, b"\xff" + body, body.replace(b'"q"', b'"p"'))))
        )
    if draw < 0.45:
        return RequestCase(valid_case.request[: rng.choice((30, -5, None))], is_abandoned=True)
    return valid_case


async def send_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, request: bytes) -> tuple[int, bytes]:
    writer.write(request)
    head = await reader.readuntil(b"\r\n\r\n")
    return int(head[9:12]), await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))


async def run_client(port: int, cases: Iterator[RequestCase], outcomes: Counter[str], latencies: list[float]) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for case in cases:
        if case.is_abandoned:
            writer.write(case.request)
            writer.close()
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            outcomes["abandoned"] += 1
            continue
        start_time = time.perf_counter()
        status, body = await send_request(reader, writer, case.request)
        latencies.append(time.perf_counter() - start_time)
        is_correct = json.loads(body) == case.expected_response if case.expected_response else status == 400
        outcomes[f"{'correct' if is_correct else 'WRONG'} ({status})"] += 1
    writer.close()


async def run_clients(
    port: int, cases: Iterator[RequestCase], client_count: int, outcomes: Counter[str]
) -> tuple[float, list[float]]:
    """Return the total time and the latency of each request, in seconds."""
    latencies: list[float] = []
    start_time = time.perf_counter()
    await asyncio.gather(*(run_client(port, cases, outcomes, latencies) for _ in range(client_count)))
    return time.perf_counter() - start_time, latencies


async def get_resident_megabytes(port: int) -> str:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    _, metrics = await send_request(reader, writer, encode_request(b"", "GET /metrics"))
    writer.close()
    match = re.search(rb"\nprocess_resident_memory_bytes (\S+)", metrics)
    return f"{float(match[1]) / 1e6:.0f}" if match else "?"


def time_translation(translator: Translator, text: str | list[str]) -> float:
    start_time = time.perf_counter()
    translator.translate(text)
    return time.perf_counter() - start_time


def format_spread(values: list[float], spec: str) -> str:
    return f"{median(values):{spec}} ({min(values):{spec}} to {max(values):{spec}})"


async def measure_server(models: list[str], sentences: list[str], request_count: int) -> bool:
    translators, outcomes = [Translator.load(model) for model in models], Counter[str]()
    plain_cases, rng = [create_case(translators[0], sentence) for sentence in sentences], random.Random(0)
    mixed_cases = cycle([create_mixed_case(translators, sentences, rng) for _ in range(min(request_count, 10_000))])
    start_time = time.perf_counter()
    command = [sys.executable, "-m", "reordernat", "serve", "--port", "0", *(f"--model={model}" for model in models)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            port = int(server.stderr.readline().rpartition(":")[2])
            await run_clients(port, iter(plain_cases[:1]), 1, outcomes)
            print(f"Start to first response: {time.perf_counter() - start_time:.2f} s")

            overheads, rate_ratios = [], []
            for _ in range(ROUND_COUNT):
                _, latencies = await run_clients(port, iter(plain_cases[:300]), 1, outcomes)
                overheads.append(
                    median(latencies) - median(time_translation(translators[0], text) for text in sentences[:300])
                )
                total_seconds, _ = await run_clients(port, iter(plain_cases), CLIENT_COUNT, outcomes)
                rate_ratios.append(time_translation(translators[0], sentences) / total_seconds)
            print("One client, added:", format_spread([1000 * seconds for seconds in overheads], ".2f"), "ms")
            print(f"{CLIENT_COUNT} clients, of the bulk rate:", format_spread(rate_ratios, ".0%"))

            memory = []
            for _ in range(10):
                await run_clients(port, islice(mixed_cases, request_count // 10), CLIENT_COUNT, outcomes)
                memory.append(await get_resident_megabytes(port))
            print(f"MB after each tenth of {request_count:,} mixed requests: {' '.join(memory)}")
            print("Outcomes:", ", ".join(f"{name}: {count:,}" for name, count in sorted(outcomes.items())))
        finally:
            server.terminate()
        log = server.stderr.read()
    print(log, end="")
    return not log and not any(name.startswith("WRONG") for name in outcomes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--model", action="append", required=True)
    parser.add_argument("--requests", type=int, default=100_000)
    arguments = parser.parse_args()
    lines = [line for line in arguments.sentences.read_text(encoding="utf-8-sig").split("\n") if line.strip()][:3000]
    sys.exit(not uvloop.run(measure_server(arguments.model, lines, arguments.requests)))

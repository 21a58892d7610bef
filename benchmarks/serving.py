"""The time of one look-up over HTTP, and errors and memory under 20 clients for a minute.

python benchmarks/serving.py REPORTS cve serve --catalog DIR
python benchmarks/serving.py QUERIES serve GRAPH

REPORTS are plain reports, which are posted to /match. QUERIES is a graph or table; its names and values are reconciled.
BATCH=50 in the environment sends so many in each request.
The rest is the command to start. Memory leaves out the pages of mapped files, which the system takes back at will.
"""

import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from random import Random
from statistics import median, quantiles
from urllib.parse import urlencode

import psutil

import samewise
from samewise.pipeline.lookup.source import Source
from samewise.vulns.sources import json_records

BATCH = int(os.environ.get("BATCH", 1))
TIMED = 500 // BATCH
CLIENTS = 20
SECONDS = int(os.environ.get("SECONDS_OF_LOAD", 60))
FORM = {"Content-Type": "application/x-www-form-urlencoded"}

Request = tuple[str, str, dict[str, str]]


def batches(items: list) -> list[list]:
    return [items[start : start + BATCH] for start in range(0, len(items) - BATCH + 1, BATCH)]


def reports(path: str) -> list[Request]:
    return [("/match", json.dumps(batch), {}) for batch in batches([each.value for each in json_records([path], [])])]


def queries(path: str) -> list[Request]:
    source, asked = Source(samewise.read_graph(path)), []
    for record in map(source.record, range(len(source.graph))):
        given = [fact for fact in record.facts if fact[0] not in source.whole_names + source.name_parts]
        asked.append({"query": record.entity.name, "properties": [{"pid": about, "v": v} for about, v in given[:20]]})
    return [("/reconcile", urlencode({"queries": json.dumps(dict(enumerate(each)))}), FORM) for each in batches(asked)]


def ask(connection: HTTPConnection, request: Request) -> float | None:
    """The milliseconds that an answer took, or None for an error."""
    start = time.perf_counter()
    try:
        connection.request("POST", *request)
        response = connection.getresponse()
        json.load(response)
    except (OSError, HTTPException, ValueError):
        connection.close()
        return None
    return 1000 * (time.perf_counter() - start) if response.status == 200 else None


def client(address: str, requests: list[Request], seed: int) -> list[float | None]:
    connection, chance, end, times = HTTPConnection(address, timeout=60), Random(seed), time.monotonic() + SECONDS, []
    while time.monotonic() < end:
        times.append(ask(connection, chance.choice(requests)))
    return times


def describe(times: list[float | None]) -> str:
    good = [each for each in times if each is not None]
    spread = f"median {median(good):.1f} ms, 95% within {quantiles(good, n=20)[-1]:.1f} ms"
    return f"{len(times):,} requests, {len(times) - len(good)} errors, {spread}"


def measure(address: str, server: psutil.Process, requests: list[Request]) -> None:
    def megabytes() -> str:
        memory = server.memory_info()
        return f"{(memory.rss - memory.shared) / 2**20:.0f}"

    connection, cpu = HTTPConnection(address, timeout=60), sum(server.cpu_times()[:2])
    times = [ask(connection, request) for request in Random(0).choices(requests, k=TIMED)]
    print(f"One client: {describe(times)}; {1000 * (sum(server.cpu_times()[:2]) - cpu) / TIMED:.1f} ms of CPU each")
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client, address, requests, seed) for seed in range(CLIENTS)]
        memory = [megabytes()]
        for _ in range(6):
            time.sleep(SECONDS / 6)
            memory.append(megabytes())
    print(f"{CLIENTS} clients for {SECONDS} s: {describe([each for done in clients for each in done.result()])}")
    print(f"Memory in MB, from start to end: {', '.join(memory)}")


def main(path: str, *command: str) -> None:
    requests = reports(path) if command[0] == "cve" else queries(path)
    start = time.perf_counter()
    server = subprocess.Popen([sys.executable, "-m", "samewise", *command, "--port", "0"], stderr=subprocess.PIPE)
    try:
        for line in map(bytes.decode, server.stderr):
            print(line, end="")
            if address := re.search(r"http://([^/]+)/reconcile", line):
                print(f"Ready after {time.perf_counter() - start:.1f} s")
                return measure(address[1], psutil.Process(server.pid), requests)
    finally:
        server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])

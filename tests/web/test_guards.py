import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import httpx
import jsonschema
import pytest
from fastapi import Depends, Request
from loopback import serving

from samewise.apps.web.guards import LARGEST_BODY, own_page
from samewise.apps.web.server import Server, new_app
from samewise.core.errors import InputError

FRIEND, STRANGER = "http://127.0.0.1:3333", "https://stranger.example"
http = httpx.Client(trust_env=False)


def small_app():
    app = new_app("test")

    @app.get("/base")
    def base(request: Request, number: int = 0):
        if number < 0:
            raise InputError("the number is negative", "Give another.")
        return str(request.base_url)

    @app.post("/size")
    async def size(request: Request):
        return len(await request.body())

    @app.post("/change", dependencies=[Depends(own_page)])
    def change():
        return "changed"

    return app


@pytest.fixture(scope="module")
def url():
    with serving(small_app(), origins=[FRIEND + "/"]) as url:
        yield url


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:9", "LOCALHOST", "127.0.0.1:9", "[::1]:9")),
        *((host, 400) for host in ("a.example", "localhost.a.example", "127.0.0.1.a.example", "localhost:9@a", "")),
    ],
)
def test_only_loopback_names_are_answered(url, host, status):
    assert url.startswith("http://127.0.0.1:")
    assert http.get(url + "base", headers={"Host": host}).status_code == status


def test_only_listed_origins_may_read(url):
    allowed = http.get(url + "base", headers={"Origin": FRIEND})
    assert allowed.headers["access-control-allow-origin"] == FRIEND
    assert allowed.headers["content-security-policy"].endswith(f"frame-ancestors {FRIEND}")
    for origin in (STRANGER, "null", FRIEND + "3"):
        refused = http.post(url + "size", headers={"Origin": origin})
        assert refused.status_code == 403 and "access-control-allow-origin" not in refused.headers
    asking = {"Origin": STRANGER, "Access-Control-Request-Method": "POST"}
    assert "access-control-allow-origin" not in http.options(url + "size", headers=asking).headers


def test_changes_come_from_the_own_page_alone(url):
    assert http.post(url + "change", headers={"Origin": url.rstrip("/")}).json() == "changed"
    for headers in ({}, {"Origin": FRIEND}, {"Origin": STRANGER}):
        assert http.post(url + "change", headers=headers).status_code == 403


def test_large_bodies_are_refused_unread(url):
    assert http.post(url + "size", content=bytes(LARGEST_BODY)).json() == LARGEST_BODY
    assert http.post(url + "size", content=bytes(8 * LARGEST_BODY)).status_code == 413
    assert http.post(url + "size", content=iter([bytes(LARGEST_BODY), b"1"])).status_code == 413
    connection = HTTPConnection(urlsplit(url).netloc, timeout=30)
    connection.request("POST", "/size", headers={"Content-Length": str(10**12)})
    assert connection.getresponse().status == 413
    connection.close()


def test_bad_requests_hear_the_cause(url):
    negative, wordy = (http.get(url + "base", params={"number": number}) for number in (-1, "x"))
    assert (negative.status_code, negative.json()) == (400, {"detail": "the number is negative. Give another."})
    assert wordy.status_code == 422 and wordy.json()["detail"].startswith("query.number: ")
    described = http.get(url + "openapi.json").json()["paths"]["/base"]["get"]["responses"]
    assert list(described) == ["200", "4XX"]
    jsonschema.validate(wordy.json(), described["4XX"]["content"]["application/json"]["schema"])
    assert [http.get(url + page).status_code for page in ("docs", "redoc")] == [404, 404]


def test_the_token_goes_in_the_path_or_a_header():
    with serving(small_app(), token="s3cret") as url:
        bare = url.removesuffix("s3cret/")
        assert http.get(url + "base").json() == url
        assert http.get(bare + "base", headers={"Authorization": "Bearer s3cret"}).json() == bare
        assert http.get(bare + "base", headers={"Authorization": "Bearer s3cre"}).status_code == 401
        for path in ("base", "s3cretx/base", "é/base", "openapi.json"):
            assert http.get(bare + path).status_code == 401


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"host": "0.0.0.0"}, "needs a token"),
        ({"host": ""}, "needs a token"),
        ({"token": ""}, "cannot stand in an address"),
        ({"token": "a/b"}, "cannot stand in an address"),
        ({"origins": ["a.example"]}, "is no origin"),
    ],
)
def test_unsafe_options_start_nothing(options, cause):
    with pytest.raises(InputError, match=cause):
        Server(**options)


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match=r"in use.*--port"):
        Server(port=taken.getsockname()[1])

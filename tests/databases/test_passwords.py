import traceback

import pytest
from postgresql import PASSWORD, USER

import samewise
from samewise import InputError


def test_a_run_leaves_the_password_nowhere(postgres, tmp_path, run, monkeypatch):
    postgres.load("shop", "supplier")
    monkeypatch.chdir(tmp_path)
    url = postgres.name
    sources = f"{url}#shop", f"{postgres.other_name}#supplier"
    kept = "--report", "page.html", "--work", "work", "--save-model", "model"
    runs = [
        run("align", *sources, f"--output={url}#links", *kept, "--json"),
        run("join", *sources, f"{url}#links", "-o", "merged.ttl"),
    ]
    assert [done.code for done in runs] == [0, 0], runs
    assert "#shop" in runs[0].out
    result = samewise.align(*sources, seeds=f"{url}#links")
    seen = [repr(runs), str(result), repr(result), repr(result.inputs), repr(samewise.read_graph(sources[0]))]
    seen += [file.read_text("latin-1") for file in tmp_path.rglob("*") if file.is_file()]
    assert not [text for text in seen if "s3cret" in text]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://ann:s3cret@{}/postgres#t", "password authentication failed"),
        ("postgresql+psycopg://ann:s3@cr:et-s3cret@{}/postgres#t", "password authentication failed"),
        ("postgresql://ann@{}/postgres?password=s3cret&nonsense=1#t", "nonsense"),
        ("postgresql://ann:s3cret@{}:1/postgres#t", "No such file"),
        ("postgresql://ann:s3cret/s3cret@{}/postgres#t", "cannot be understood"),
        ("postgresql://ann:12#s3cret@{}/postgres", "cannot be understood"),
        ("postgresql://ann:s3cret?s3cret@{}/postgres#t", "cannot be understood"),
        ("postgresql://ann@{}/postgres?password=a&s3cret#t", "cannot be understood"),
        ("postgresql://ann:s3cret", "cannot be understood"),
        ("mysql://ann:s3cret@{}/crm#t", "there is no such file|does not exist"),
    ],
)
def test_no_error_shows_a_password(server, samples, run, monkeypatch, url, message):
    monkeypatch.setenv("PGPORT", "5432")
    url, shop = url.format(server.replace("/", "%2F")), samples / "shop.csv"
    commands = [("dedupe", url), ("dedupe", shop, "-o", url), ("align", shop, shop, "--seeds", url)]
    if url.startswith("postgres"):
        commands += [("dedupe", shop, url), ("dedupe", shop, "--precision", url), ("cve", "index", url)]
    for command in commands:
        done = run(*command)
        assert (done.code, "s3cret" in done.err) == (2, False), done.err
    with pytest.raises(InputError, match=message) as raised:
        samewise.read_graph(url)
    assert "s3cret" not in "".join(traceback.format_exception(raised.value)) + repr(vars(raised.value))


def test_the_password_may_come_from_the_environment(postgres, server, monkeypatch, run):
    postgres.load("shop")
    for name, value in {"PGHOST": server, "PGPORT": "5432", "PGUSER": USER, "PGPASSWORD": PASSWORD}.items():
        monkeypatch.setenv(name, value)
    assert "postgresql:///postgres#shop (ids from" in run("dedupe", "postgresql:///postgres#shop").err

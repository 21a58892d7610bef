"""Names, ids, bare products, other scripts, and findings that have no CVE."""

import pytest
from vulns.made_up import api, kev, linked_world, rows, write_lines

from samewise.vulns import Report, index, match, merge
from samewise.vulns.report import Product

LEAK, HOTFIX, LOOKUP, PAIR, OTHER, CRATE, FIRMWARE, LISTED, CAMERA = (f"CVE-2031-{n:04}" for n in range(1, 10))
TRAVERSAL, CRASH, USERS, LIBRARY = (f"CVE-2031-{n:04}" for n in range(11, 15))
BULLETIN = "https://errata.example/HRSA-2031-0040.html"


def below(product, version):
    return {"vulnerable": True, "criteria": f"cpe:2.3:a:{product}:*:*:*:*:*:*:*:*", "versionEndExcluding": version}


CVES = [
    api(
        LEAK,
        "Plovertls before 1.0.1g leaks memory, aka the Featherbleed bug.",
        cpes=[below("p:plovertls", "1.0.1g")],
        urls=[f"https://news.example/{n}/what-is-featherbleed" for n in range(3)],
    ),
    api(
        HOTFIX,
        "A hot patch lets local users gain privileges.",
        cpes=["wren:patcher:1.0", "p:plovertls:1.0.1c"],
        urls=["https://blog.example/our-quill4shell-hot-patch", "https://errata.example/hs31-067"],
    ),
    api(
        LOOKUP,
        "Quill 2.14 evaluates lookups in messages.",
        cpes=["heron:quill:2.14"],
        urls=[f"https://news.example/{n}/Quill2-Quill4Shell-Remote-Attack.html" for n in range(4)],
    ),
    api(PAIR, "SQL injection in Tern Mail Gateway 3.", cpes=["tern:mail_gateway:3"], urls=[BULLETIN]),
    api(OTHER, "Cross-site scripting in Tern Mail Gateway 3.", cpes=["tern:mail_gateway:3"], urls=[BULLETIN]),
    api(CRATE, "The biscuit crate for Rust panics on a large Max-Age integer in a cookie.", cpes=["b:biscuit:0.7"]),
    api(
        FIRMWARE,
        "Marlinspike PLC 400 has a Telnet service that is enabled by default and does not require a password, so "
        "anyone on the network can log in.",
        cpes=["marlinspike:plc_400_firmware:1.1"],
    ),
    api(LISTED, "An unspecified flaw in the Osprey spooler.", cpes=["osprey:spooler:1"]),
    api(CAMERA, "Overflow in a camera.", cpes=["kite:kcs-5020:1"], urls=["https://kite.example/kcs-5020"]),
    api(TRAVERSAL, "Directory traversal in Dunlin Traffic Manager 2.", cpes=["dunlin:traffic_manager:2"]),
    api(CRASH, "Dunlin Traffic Manager (DTMX) 2 allows a denial of service.", cpes=["dunlin:traffic_manager:2"]),
    api(USERS, "Stintd through 7.7 is prone to user enumeration.", cpes=[below("s:stintd", "7.8")]),
    api(LIBRARY, "GNU Libsnipe before 4.19 has an off-by-one array size check.", cpes=[below("gnu:libsnipe", "4.19")]),
    *linked_world(4)[0],
]


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalog")
    (folder / "kev.json").write_text(kev((LISTED, "Osprey Spooler Vulnerability (PaperJam)")))
    return index([write_lines(folder / "cves.jsonl", CVES), folder / "kev.json"], folder).catalog


def offered(catalog, report, *others, **options):
    report = Report("q", report) if isinstance(report, str) else report
    links = match([report, *others], catalog, **options).links.filter(left="q")
    return {cve: decision for cve, decision in links.select("right", "decision").rows() if decision != "no"}


@pytest.mark.parametrize(
    "title, cves",
    [
        ("Featherbleed on the mail gateway", {LEAK: "match"}),
        ("PaperJam on the print server", {LISTED: "review"}),
        ("quill4shell", {LOOKUP: "match"}),
        ("PaperJam", {LISTED: "match"}),
        ("Apply ＨＳ３１－０６７", {HOTFIX: "match"}),
        ("HRSA-2031:0040", {PAIR: "review", OTHER: "review"}),
        ("HRSA-2031:0040: Tern Mail Gateway 3 SQL injection", {PAIR: "match"}),
        ("HRSA-2031:2", {}),
        ("HS31-0671", {}),
    ],
)
def test_nicknames_and_ids_are_learned_from_the_catalogue(catalog, title, cves):
    assert offered(catalog, title) == cves


@pytest.mark.parametrize("title", ["Quill2", "KCS-5020"])
def test_a_product_in_an_address_is_no_name_of_a_flaw(catalog, title):
    assert "match" not in offered(catalog, title).values()


def test_the_name_of_an_excluded_cve_does_not_pass_to_another(catalog):
    assert "match" not in offered(catalog, "Quill4Shell", exclude=[LOOKUP]).values()


@pytest.mark.parametrize(
    "title, teacher",
    [
        ("Patch XSA-2031:77 today", {"advisory": "XSA-2031:77"}),
        ("DLA-9002-1", {"title": "Debian : dunlin update (DLA-9002-1)"}),
        ("Wingclip?", {"title": "Dunlin crash (Wingclip)"}),
    ],
)
def test_names_are_learned_from_the_other_reports(catalog, title, teacher):
    assert offered(catalog, title) == {}
    assert offered(catalog, title, Report("a", cve=(CRASH,), **teacher)) == {CRASH: "match"}


def test_aliases_of_products_come_from_the_catalogue_and_the_other_reports(catalog):
    def knows_product(title, *others):
        links = match([Report("q", title), *others], catalog, top=9).links.filter(left="q", right=TRAVERSAL)
        return "traffic manager" in links["evidence"].item()

    packaged = [Report(cve, product=("dunlind",), cve=(cve,)) for cve in (TRAVERSAL, CRASH)]
    assert knows_product("DTMX traversal") and knows_product("dunlind traversal", *packaged)
    assert not knows_product("dunlind traversal", packaged[0])


def test_a_common_word_in_another_reports_brackets_is_no_nickname(catalog):
    assert offered(catalog, "Linux", Report("a", "Dunlin crash (Linux)", cve=(CRASH,))) == {}


@pytest.mark.parametrize(
    "title, cve",
    [
        ("Tern Mail Gateway跨站脚本漏洞", OTHER),
        ("Tern Mail Gateway におけるクロスサイトスクリプティングの脆弱性", OTHER),
        ("Dunlin Traffic Manager 目錄遍歷漏洞", TRAVERSAL),
        ("Ｄｕｎｌｉｎ Traffic Manager拒绝服务漏洞", CRASH),
    ],
)
def test_chinese_and_japanese_name_the_kind_of_flaw(catalog, title, cve):
    assert list(offered(catalog, title)) == [cve]


@pytest.mark.parametrize(
    "report, cves",
    [
        (Report("q", vendor=("P",), product=("PloverTLS",), version=("1.0.1c",)), [LEAK, HOTFIX]),
        ("plovertls 1.0.1f", [LEAK]),
        ("plovertls 1.0.1h", None),
    ],
)
def test_a_product_and_a_version_ask_for_all_its_cves(catalog, report, cves):
    links = match(Report("q", report) if isinstance(report, str) else report, catalog, top=1).links
    listed = links.filter(links["evidence"].str.contains("it affects"))
    assert listed.select("right", "decision").rows() == [(cve, "review") for cve in cves or ()]


def test_a_bare_product_offers_no_choice_among_its_flaws(catalog):
    assert not match(Report("q", product=("Mail Gateway",)), catalog).siblings


def test_a_setting_gets_no_cve_of_a_product_that_it_does_not_name(catalog):
    text = "The Telnet service is enabled by default and does not require a password, so anyone can log in."
    assert offered(catalog, Report("q", "Telnet service enabled without a password", text)) == {}
    assert FIRMWARE in offered(catalog, Report("q", "Marlinspike PLC 400 Telnet missing authentication", text))


def package(title, name, ecosystem, text=""):
    return Report("q", title, text, product=(name,), affected=(Product("", name, (), ecosystem),))


@pytest.mark.parametrize("ecosystem, found", [("crates.io", True), ("Debian:12", True), ("npm", False)])
def test_a_namesake_in_another_registry_is_no_candidate(catalog, ecosystem, found):
    report = package("Panic on a large Max-Age integer in biscuit", "biscuit", ecosystem)
    assert (CRATE in match(report, catalog).links["right"]) == found


def test_malware_gets_no_cve_of_the_library_whose_name_it_took(catalog):
    assert offered(catalog, package("Malicious code in libsnipe (PyPI)", "libsnipe", "PyPI", "It steals keys.")) == {}


def test_a_finding_of_a_kind_without_cves_is_not_ranked(catalog):
    title = "Stintd user enumeration"
    assert USERS in offered(catalog, title) and offered(catalog, Report("q", title, unnumbered=True)) == {}


@pytest.mark.parametrize(
    "title, text, one, other",
    [
        ("Cookie without the {} flag", "A session cookie lacks the {} flag.", "Secure", "HttpOnly"),
        ("TLS version {} enabled", "The service accepts TLS {}.", "1.0", "1.1"),
        ("Listener accepts TLSv{}", "", "1.0", "1.1"),
        ("Bucket grants public {} access", "The storage bucket's policy lets everyone {} objects.", "read", "write"),
        ("Weak {} algorithms in sshd", "The daemon offers outdated algorithms.", "MAC", "key exchange"),
    ],
)
def test_findings_one_word_apart_are_two_flaws(catalog, title, text, one, other):
    def count(*words):
        pairs = zip(words, "ab", strict=True)
        return len(merge([Report(by, title.format(word), text.format(word), source=by) for word, by in pairs], catalog))

    assert (count(one, other), count(one, one)) == (2, 1)


def test_the_command_takes_questions(run, catalog):
    outcome = run("cve", "match", "--text", "Featherbleed", "--text", CRASH, "--top", 1, "--catalog", catalog.folder)
    found = [(row["left"], row["right"], row["decision"]) for row in rows(outcome.out)]
    assert found == [(CRASH, CRASH, "match"), ("Featherbleed", LEAK, "match")]
    for nothing in (), ("--text", " "):
        outcome = run("cve", "match", *nothing, "--catalog", catalog.folder)
        assert outcome.code == 2 and "--text" in outcome.err

"""Invented CVE records in the three formats, and reports about them."""

import csv
import io
import json
import random


def api(cve_id, text, *, cpes=(), cwe=None, vector=None, urls=(), day="2031-03-04", modified=None, status="Analyzed"):
    matches = [
        cpe if isinstance(cpe, dict) else {"vulnerable": True, "criteria": f"cpe:2.3:a:{cpe}:*:*:*:*:*:*:*"}
        for cpe in cpes
    ]
    return {
        "cve": {
            "id": cve_id,
            "published": f"{day}T10:15:00.000",
            "lastModified": modified or f"{day}T10:15:00.000",
            "vulnStatus": status,
            "descriptions": [{"lang": "es", "value": "Otra lengua."}, {"lang": "en", "value": text}],
            "metrics": {"cvssMetricV31": [{"type": "Primary", "cvssData": {"vectorString": vector}}]} if vector else {},
            "weaknesses": [{"description": [{"lang": "en", "value": cwe or "NVD-CWE-noinfo"}]}],
            "configurations": [{"nodes": [{"cpeMatch": matches}]}],
            "references": [{"url": url} for url in urls],
        }
    }


def rejected(cve_id, reason):
    return api(cve_id, f"Rejected reason: {reason}", status="Rejected")


def kev(*entries, released="2031-05-01"):
    """From (id, name) pairs."""
    usual = {"vendorProject": "Heron", "product": "Quillgate", "dateAdded": "2031-04-02", "dueDate": "2031-04-23"}
    usual |= {"requiredAction": "Update.", "knownRansomwareCampaignUse": "Known", "cwes": ["CWE-78"]}
    listed = [{"cveID": cve_id, "vulnerabilityName": name, **usual} for cve_id, name in entries]
    return json.dumps({"catalogVersion": "1", "dateReleased": f"{released}T17:04:19.9796Z", "vulnerabilities": listed})


def epss(*scores, day="2031-05-01"):
    lines = (f"{cve_id},{score},0.5\n" for cve_id, score in scores)
    return f"#model_version:v1,score_date:{day}T00:00:00+0000\ncve,epss,percentile\n{''.join(lines)}"


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def rows(tsv):
    return list(csv.DictReader(io.StringIO(tsv, newline=""), delimiter="\t"))


_FLAWS = [
    ("SQL injection vulnerability", "execute arbitrary SQL commands", "SQL Injection", "CWE-89"),
    ("Cross-site scripting (XSS) vulnerability", "inject arbitrary web script", "XSS", "CWE-79"),
    ("Directory traversal vulnerability", "read arbitrary files", "Path Traversal", "CWE-22"),
]


def linked_world(products, seed=0):
    """Three flaws in each of some products, and a report on each flaw that cites it."""
    chance = random.Random(seed)

    def word():
        return "".join(chance.choice("bdgklmnprtvz") + chance.choice("aiou") for _ in range(4))

    cves, reports = [], []
    for _ in range(products):
        product, version = word().title(), f"{chance.randint(1, 9)}.{chance.randint(1, 9)}"
        for flaw, effect, short, cwe in _FLAWS:
            cve_id, page = f"CVE-2031-{20000 + len(cves)}", f"{word()}.php"
            text = f"{flaw} in {page} in {product} {version} allows remote attackers to {effect}."
            cves.append(api(cve_id, text, cpes=[f"{word()}:{product.lower()}:{version}"], cwe=cwe))
            reports.append({"id": f"r{len(cves)}", "title": f"{product} {version} {page} {short}", "cve": cve_id})
    return cves, reports

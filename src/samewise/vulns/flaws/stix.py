"""Flaws as a STIX 2.1 bundle: a vulnerability each, its assets with their states, and a note where sources disagree."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from samewise.vulns.flaws.flaw import EPOCH, GONE, Flaw
from samewise.vulns.report import ACCEPTED, UNCLEARED

Json = dict[str, Any]
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_URL, "urn:samewise:stix")


def stix_bundle(flaws: Sequence[Flaw]) -> Json:
    objects = {item["id"]: item for flaw in flaws for item in _objects(flaw)}
    bundle: Json = {"type": "bundle", "id": _id("bundle", *objects)}
    return bundle | {"objects": list(objects.values())} if objects else bundle


def _objects(flaw: Flaw) -> Iterator[Json]:
    # `created` must not change between versions of one object, and a flaw's earliest date can.
    def stix(kind: str, key: str, modified: str, **properties: Any) -> Json:
        times = {"created": EPOCH.replace("Z", ".000Z"), "modified": modified.replace("Z", ".000Z")}
        given = {name: value for name, value in properties.items() if value}
        return {"type": kind, "spec_version": "2.1", "id": _id(kind, key)} | times | given

    vulnerability = stix(
        "vulnerability",
        flaw.id,
        flaw.modified,
        name=flaw.cve or flaw.title or flaw.id,
        description="\n\n".join(dict.fromkeys(filter(None, (flaw.title.removesuffix("…"), flaw.description)))),
        labels=["withdrawn"] * flaw.withdrawn + [flaw.status] * (flaw.status in ("rejected", "informational")),
        external_references=list(_references(flaw)),
    )
    yield vulnerability
    for finding in flaw.findings:
        if (place := finding.asset or finding.package) and finding.state != GONE:
            name = str(place)
            yield (asset := stix("infrastructure", name, EPOCH, name=name))
            facts = (finding.subject, *finding.locations, f"by {finding.by}", finding.justification, finding.note)
            yield stix(
                "relationship",
                f"{finding.subject} {finding.state} {flaw.id}",
                max(flaw.modified, finding.time),
                relationship_type="has" if finding.state in (*UNCLEARED, ACCEPTED) else "related-to",
                description=f"{finding.state}: {', '.join(filter(None, facts))}",
                source_ref=asset["id"],
                target_ref=vulnerability["id"],
            )
    if content := "\n".join(map(str, flaw.disagreements)):
        note = {"abstract": "Sources disagree", "content": content, "object_refs": [vulnerability["id"]]}
        yield stix("note", flaw.id, flaw.modified, **note)


def _references(flaw: Flaw) -> Iterator[Json]:
    yield {"source_name": "cve" if flaw.cve else "samewise", "external_id": flaw.id}
    for member in flaw.members:
        report = member.report
        remarks = [member.link, *["bundle"] * member.bundle, *["withdrawn"] * report.withdrawn]
        description = f"{report.title} ({', '.join(remarks)})".strip()
        # STIX reserves these two names for ids of a set form.
        source = f"{report.source} report" if report.source.lower() in ("cve", "capec") else report.source
        yield {"source_name": source, "external_id": report.id, "description": description}
    ids = {report.id for report in flaw.reports}
    yield from ({"source_name": "alias", "external_id": alias} for alias in flaw.aliases if alias not in ids)
    yield from ({"source_name": "cwe", "external_id": cwe} for cwe in flaw.values("cwe"))


def _id(kind: str, *key: str) -> str:
    return f"{kind}--{uuid.uuid5(_NAMESPACE, ' '.join((kind, *key)))}"

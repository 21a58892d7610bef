"""Mail, as mbox or eml: one report for each message."""

from __future__ import annotations

import codecs
import email
import email.policy
import re
from collections.abc import Iterator
from dataclasses import replace
from email.message import EmailMessage
from email.utils import parsedate_to_datetime

from samewise.io.readers.streams import decode
from samewise.vulns.citations import cve_ids
from samewise.vulns.readers.fields import BrokenRecord, content_id
from samewise.vulns.readers.text import html_text, prose_report
from samewise.vulns.report import Report

MAX_HEADER = 100 << 10
# A line of the body may start with "From " too, but is not followed by a header.
_SEPARATOR = re.compile(rb"^From \S[^\n]*\n(?=[!-9;-~]+:)", re.MULTILINE)
_SUBJECT_NOISE = re.compile(r"^(?:\s*(?:(?:re|fwd?|aw|wg)\s*:|\[(?![^\]]*(?:CVE-|\d{3}))[^\]]*\]))+", re.IGNORECASE)
_ARMOUR = re.compile(
    r"^-----BEGIN PGP SIGNED MESSAGE-----\n(?:Hash:.*\n)*|^-----BEGIN PGP SIGNATURE-----(?s:.*)|^-- \n(?s:.*)",
    re.MULTILINE,
)
_QUOTE = re.compile(r"^(?:>.*|On .{5,200}wrote:)$\n?", re.MULTILINE)


def messages(raw: bytes) -> Iterator[tuple[bytes, str]]:
    """Each message of a mailbox with its place. An eml file is a mailbox of one."""
    parts = _SEPARATOR.split(raw)[1:] if _SEPARATOR.match(raw) else [raw]
    return ((part, f"message {number}") for number, part in enumerate(parts, 1))


def mail_report(raw: bytes) -> Report:
    if len(raw) > MAX_HEADER and not re.search(rb"\n\r?\n", raw[:MAX_HEADER]):
        raise BrokenRecord(f"has more than {MAX_HEADER >> 10} KiB of headers, which is the limit. Save its text alone.")
    message = email.message_from_bytes(raw, policy=email.policy.default)
    subject = _SUBJECT_NOISE.sub("", str(message["subject"] or ""))
    whole = _ARMOUR.sub("", re.sub(r"(?m)^>(?=From )", "", _body(message).replace("\r\n", "\n")))
    body = _QUOTE.sub("", whole) if message["in-reply-to"] or message["references"] else whole
    if not subject.strip() and not body.strip():
        raise BrokenRecord("has neither a subject nor readable text. Save its text or attachment as a file.")
    own, parent, thread = (_ids(message, name) for name in ("message-id", "in-reply-to", "references"))
    report = prose_report(
        f"mail:{own[0] if own else content_id(subject, body)}",
        subject,
        body,
        source="mail",
        publisher=str(message["from"] or ""),
        mentions=cve_ids(whole),
        thread=f"mail:{root[0]}" if (root := thread or parent) else "",
    )
    try:
        return replace(report, published=parsedate_to_datetime(str(message["date"])).date())
    except ValueError:
        return report


def _ids(message: EmailMessage, header: str) -> list[str]:
    """Taken from the raw header, because the library cuts or refuses ids that real mailers write."""
    value = next((value for name, value in message.raw_items() if name.lower() == header), "")
    value = value.encode("ascii", "ignore").decode()
    return re.findall(r"<([^<>\s]+)>", value) or value.split()[:1]


def _body(message: EmailMessage) -> str:
    """The text, and the text files and forwarded mails attached to it."""
    main = message.get_body(("plain", "html"))
    attached = [part for part in message.walk() if part is not main and part.get_content_type() == "text/plain"]
    return "\n\n".join(_text(part) for part in (main, *attached) if isinstance(part, EmailMessage))


def _charset(part: EmailMessage) -> str | None:
    """Mailers declare ASCII or UTF-8 whatever they send, and charsets that do not exist. Those say nothing."""
    try:
        name = codecs.lookup(part.get_content_charset("ascii")).name
    except LookupError:
        return None
    return None if name in ("ascii", "utf-8") else name


def _text(part: EmailMessage) -> str:
    raw = part.get_payload(decode=True)
    text = decode(raw if isinstance(raw, bytes) else b"", "its text", _charset(part))
    return html_text(text) if part.get_content_subtype() == "html" else text

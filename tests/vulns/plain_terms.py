"""The terms of one document, in regular expressions: what the compiled loops must give."""

import re
from collections import defaultdict

from samewise.vulns.ranking.kinds import PHRASES
from samewise.vulns.ranking.terms import Field
from samewise.vulns.weaknesses import ancestors, names

CVE_ID = r"(?i:cve)[-_ ]?[0-9]{4}[-_][0-9]+"
IDENTIFIER = r"[A-Za-z0-9](?:_+|\.|::)[A-Za-z]|[a-z][A-Z]|[A-Za-z][0-9]|[0-9][A-Za-z]"
PUBLIC_ID = r"ghsa(?:-[a-z0-9]{4}){3}|[a-z][0-9]-[0-9]{3}(?![0-9])|"
PUBLIC_ID += r"[a-z]{2,8}-?[0-9]{2,6}(?:[-:][0-9]{2,6}){1,2}|[a-z]{2,8}-[0-9]{4,}|[0-9a-f]{40}"
DOTTED = r"[0-9]+(?:\.[0-9]+)+"
STOP_WORDS = "a an and are as at be by can could for from has have in is it its may of on or that the this to via"
STOP_WORDS = {*STOP_WORDS.split(), "which", "with"}
PROSE = Field.TITLE | Field.TEXT


def stemmed(word):
    word = re.sub("([a-z]{2}[a-rt-z])s$", r"\1", word)
    return re.sub(r"^([a-z]{4,}?)(?:at(?:e|ed|ing|ion)|ing|ion|ied?|ed|e|y)$", r"\1", word)


def squeezed(text):
    return re.sub("[^a-z0-9]+", "", text.lower())


def chunk_terms(chunk, place):
    spaced = re.sub(r"([a-z])([0-9]+\.[0-9])", r"\1 \2", chunk.lower())
    words = [
        re.sub(r"^([0-9]+\.[0-9.]+?)(?:\.0+)+$", r"\1", word) for word in re.findall(f"{DOTTED}|[a-z0-9]+", spaced)
    ]
    yield from ((word, place | Field.VERSION * bool("." in word and place & PROSE)) for word in words)
    naming = place & (PROSE | Field.PRODUCT | Field.VENDOR)
    if naming and re.search("[A-Za-z]", chunk) and re.search(f"{IDENTIFIER}|[/-]", chunk):
        for step in chunk.split("/"):
            identifier = re.search(IDENTIFIER, step) and not re.search(r"[0-9]\.[0-9x]", step)
            if identifier or re.search("[A-Za-z]-[A-Za-z0-9]", step):
                yield squeezed(step), Field.RESPELLED | Field.IDENTIFIER * bool(identifier and place & PROSE)
        for part in re.findall("[A-Z]?[a-z]+|[A-Z]+|[0-9]+", re.sub("([A-Z])([A-Z][a-z]{2})", r"\1 \2", chunk)):
            if re.search("[A-Za-z]{2}|[0-9]{3}", part) and part.lower() not in words:
                yield part.lower(), Field.RESPELLED


def words(text, place):
    for chunk in re.findall(r"[A-Za-z0-9]+(?:(?:[._/-]+|::)[A-Za-z0-9]+)*", text):
        yield from ((stemmed(term), fields) for term, fields in chunk_terms(chunk, place) if term not in STOP_WORDS)


def occurrences(title, description, products, versions, cwes, references):
    title, description = (re.sub(f"https?://[!-~]+|{CVE_ID}", " ", text) for text in (title, description))
    weaknesses = [names().get(cwe, "") for cwe in cwes]
    yield from words(title, Field.TITLE)
    yield from words(" ".join(title.split()[:2]), Field.OPENING)
    yield from words(description, Field.TEXT)
    yield from words(" ".join(products), Field.PRODUCT)
    yield from words(" ".join(re.findall(r"\S*[0-9]\S*", " ".join(versions))), Field.VERSION)
    yield from words(" ".join(weaknesses), Field.WEAKNESS)
    named = [*products, *(last for name in products for last in re.findall("([^/]+?)(?:/v[0-9]+)?$", name))]
    for row in (re.findall("[A-Za-z0-9]+", text) for text in (title, *products)):
        named += ["".join(row[at : at + size]) for at in range(len(row)) for size in range(1, 5)]
    yield from ((name, Field.NAME) for name in map(stemmed, map(squeezed, named)) if name and name not in STOP_WORDS)
    for text in f"{title} {description}", *weaknesses:
        line = re.sub("[^a-z0-9]+", " ", f" {text.lower()} ")
        yield from ((f"kind:{kind}", Field.KIND) for phrase, kind in PHRASES if f" {phrase}" in line)
    for cwe in cwes:
        yield from [(cwe, Field.CWE), *((kin, Field.CWE_FAMILY) for kin in (cwe, *ancestors(cwe)))]
    for url in references:
        path = re.findall("[A-Za-z][A-Za-z0-9]+", re.sub(f"^[^/]*//[^/]*|{CVE_ID}", " ", url))
        yield from words(" ".join(word for word in path if not re.search("[0-9]{3}", word)), Field.PATH)
        address = re.sub(r"^[a-z]+://(?:www\.)?|/*(?:#.*)?$", "", url.lower())
        hosted = map("-".join, re.findall(r"^([a-z]{2,4})\.[^/]*/([0-9]{4,})-.$", address))
        ids = (found.replace(":", "-") for found in re.findall(PUBLIC_ID, re.sub(CVE_ID, " ", address)))
        for link in address, *ids, *hosted:
            yield f"link:{link}", Field.LINK


def terms(*document):
    """Each term of a report with its fields."""
    found = defaultdict(int)
    for term, fields in occurrences(*document):
        found[term] |= fields
    return found

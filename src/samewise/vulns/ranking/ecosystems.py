"""The package registries that a CVE belongs to, as its text and references show. Packages of two are only namesakes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from samewise.vulns.ranking.ragged import Array
from samewise.vulns.report import Report

# Each registry's names in OSV, package URLs and scanners; the signs of it in a description; and those in references.
_REGISTRIES = [
    ("crates.io cargo rust", r" crate\b|for Rust\b", r"rustsec\.org|crates\.io"),
    (
        "npm node nodejs yarn",
        r"\bnpm\b|for Node\.js|[Nn]ode(?:\.js)? module",
        r"npmjs\.|nodesecurity\.io|SNYK-JS-|/npm:",
    ),
    ("pypi pip python", r"PyPI|for Python\b|Python (?:package|library|module)", r"pypi\.|/pypa/|SNYK-PYTHON-"),
    ("rubygems gem ruby bundler", r" gem\b|for Ruby\b", r"rubygems\.org|rubysec|SNYK-RUBY-"),
    ("go golang gomod", r"for Go\b|Go (?:package|library|module)|[Gg]olang", r"pkg\.go\.dev|SNYK-GOLANG-"),
    ("maven gradle", r"for Java\b|Java library|Jenkins [ -~]{1,40}Plugin", r"mvnrepository|SNYK-JAVA-"),
    ("packagist composer", r"for PHP\b|PHP library", r"packagist\.org|FriendsOfPHP|SNYK-PHP-"),
    ("nuget", r"NuGet|for \.NET\b", r"nuget\.org|SNYK-DOTNET-"),
    ("hex", r"for (?:Elixir|Erlang)\b", r"hex\.pm"),
    ("pub", r"for (?:Dart|Flutter)\b", r"//pub\.dev"),
    ("cpan", r"for Perl\b|Perl module", r"cpan\.org"),
    ("wordpress", r"for WordPress\b|WordPress (?:plugin|theme)", r"plugins\.trac\.wordpress\.org"),
]
_BITS = {name: 1 << at for at, (names, *_) in enumerate(_REGISTRIES) for name in names.split()}


def of_cves(documents: pl.DataFrame) -> Array:
    """A bit for each registry."""
    bits = np.zeros(documents.height, np.uint16)
    for column, at in ("description", 1), ("references", 2):
        signs = [f"(?-u:{registry[at]})" for registry in _REGISTRIES]
        rows = documents[column].str.contains("|".join(signs)).arg_true()  # few have any
        marked = documents.select(pl.col(column).gather(rows))
        found = marked.select(pl.col(column).str.contains(sign).alias(sign) for sign in signs).to_numpy()
        bits[rows.to_numpy()] |= (found @ 2 ** np.arange(len(signs))).astype(np.uint16)
    return bits


def of_reports(reports: Sequence[Report]) -> Array:
    """None for a report that also has a product outside the registries, as distributions' packages are."""
    bits = [{_BITS.get(product.ecosystem.lower(), 0) for product in report.affected} for report in reports]
    return np.array([0 if 0 in own else sum(own) for own in bits], np.uint16)

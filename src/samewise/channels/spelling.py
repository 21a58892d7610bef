"""One spelling for each value: folded text, and numbers and dates however they were written."""

from __future__ import annotations

import html
import re
from dataclasses import dataclass
from string import ascii_lowercase

import polars as pl
from anyascii import anyascii

CURRENCY = r"(?:[$€£¥]|usd|eur|gbp|chf)"
NUMBER = rf"^{CURRENCY}?\s?([-+]?(?:\d[\d.,' ]*\d|\d|[.,]\d+)(?:e[-+]?\d{{1,3}})?)\s?(?:{CURRENCY}|%)?$"
POINT_DECIMAL = r"^[-+]?(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+)(?:\.\d+)?(?:e[-+]?\d+)?$"
COMMA_DECIMAL = r"^[-+]?(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?(?:e[-+]?\d+)?$"
LONGEST_NUMBER = 40

TIME_OF_DAY = r"(?:[t ]\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s?(?:[ap]m)?)?\s?(?:z|utc|[-+]\d\d:?\d\d)?$"
YEAR_FIRST = rf"^\+?(?<y>\d{{4}})[-/.](?<m>\d\d?)[-/.](?<d>\d\d?){TIME_OF_DAY}"
YEAR_LAST = rf"^(?<d>\d\d?)[-/.] ?(?<m>\d\d?)[-/.] ?(?<y>\d{{4}}|\d\d){TIME_OF_DAY}"
DAY_AND_NAME = (
    rf"^(?:[a-z]+, )?(?<d>\d\d?)(?:st|nd|rd|th|\.)?[- ](?<m>[a-z]{{3,9}})[.,]?[- ](?<y>\d{{4}}|\d\d){TIME_OF_DAY}"
)
NAME_AND_DAY = rf"^(?:[a-z]+, )?(?<m>[a-z]{{3,9}})\.? (?<d>\d\d?)(?:st|nd|rd|th)?,? (?<y>\d{{4}}){TIME_OF_DAY}"
COMPACT = r"^(?<y>1[89]\d\d|20\d\d)(?<m>\d\d)(?<d>\d\d)$"
MONTHS = {name: str(n) for n, name in enumerate("jan feb mar apr may jun jul aug sep oct nov dec".split(), 1)}  # noqa: SIM905
LAST_SHORT_YEAR = 40  # 40 is 2040 and 41 is 1941
MOSTLY, SOME = 0.8, 0.1
SPREADSHEET_EPOCH = 25569  # the serial number of 1 January 1970
SERIAL_DATES = 3000, 80000

PLACEHOLDERS = ["", "-", "--", "?", "n/a", "#n/a", "null", "nan", "\\n", "unknown"]
HAN = re.compile("[\u4e00-\u9fff]")
ENTITY_REFERENCE = re.compile(r"&#?\w+;")


@dataclass(frozen=True)
class Spelled:
    frame: pl.DataFrame  # the given rows that hold something, with `text`, `number` and `date` (as yyyymmdd) added
    doubts: list[tuple[str, str, str]]  # attribute, a value that can be read in two ways, the reading taken


def spell_both(left: pl.DataFrame, right: pl.DataFrame) -> tuple[Spelled, Spelled]:
    """Where a whole column can be read in two ways, take the reading under which the other side has its values."""
    chinese = all(side["value"].str.contains(r"\p{Han}").sum() > SOME * side.height for side in (left, right))
    readings = [_readings(left, chinese), _readings(right, chinese)]
    return _settled(readings[0], readings[1]), _settled(readings[1], readings[0])


def transliterated(values: pl.Series, chinese: bool) -> pl.Series:
    """Lower-case ASCII with single blanks. Between two `chinese` sources, characters of one sound stay apart."""
    foreign = values.str.contains(r"[^\x00-\x7f]|&#?\w+;").arg_true()
    if len(foreign):
        texts = (ENTITY_REFERENCE.sub(lambda found: html.unescape(found[0]), value) for value in values.gather(foreign))
        plain = [anyascii(HAN.sub(_marked, text) if chinese else text) for text in texts]
        values = values.clone().scatter(foreign, plain)
    return values.str.to_lowercase().str.replace_all(r"\s{2,}|[\t\r\n]", " ").str.strip_chars()


def _marked(character: re.Match[str]) -> str:
    first, second = divmod(ord(character[0]) % 26**2, 26)
    return character[0] + ascii_lowercase[first] + ascii_lowercase[second]


def _readings(attributes: pl.DataFrame, chinese: bool) -> pl.DataFrame:
    """Each value under both conventions: decimal point or comma, and day or month first."""
    distinct = attributes["value"].unique()
    texts = pl.DataFrame({"value": distinct, "text": transliterated(distinct, chinese)})
    texts = texts.filter(~pl.col("text").is_in(PLACEHOLDERS))
    short = texts.filter(pl.col("text").str.len_bytes() <= LONGEST_NUMBER, pl.col("text").str.contains(r"\d"))
    parsed = _with_dates(_with_numbers(short)).drop("text")
    return attributes.join(texts, on="value", maintain_order="left").join(
        parsed, on="value", how="left", maintain_order="left"
    )


def _with_numbers(texts: pl.DataFrame) -> pl.DataFrame:
    digits = pl.col("digits")
    point = digits.str.replace_all("[,' ]", "").cast(pl.Float64, strict=False)
    comma = digits.str.replace_all("[.' ]", "").str.replace(",", ".").cast(pl.Float64, strict=False)
    return (
        texts.with_columns(digits=pl.col("text").str.extract(NUMBER))
        .with_columns(
            number=pl.when(digits.str.contains(POINT_DECIMAL), point.is_finite()).then(point),
            other_number=pl.when(digits.str.contains(COMMA_DECIMAL), comma.is_finite()).then(comma),
        )
        .drop("digits")
    )


def _with_dates(texts: pl.DataFrame) -> pl.DataFrame:
    forms = {"iso": YEAR_FIRST, "last": YEAR_LAST, "dmy": DAY_AND_NAME, "mdy": NAME_AND_DAY, "compact": COMPACT}
    parts = texts.with_columns(pl.col("text").str.extract_groups(form).alias(name) for name, form in forms.items())
    fixed = pl.coalesce(_date("iso"), _date("dmy", named=True), _date("mdy", named=True))
    return parts.with_columns(
        date=pl.coalesce(fixed, _date("last")),
        other_date=pl.coalesce(fixed, _date("last", swapped=True)),
        compact_date=_date("compact"),
    ).drop(list(forms))


def _date(form: str, *, named: bool = False, swapped: bool = False) -> pl.Expr:
    year, month, day = (pl.col(form).struct[part] for part in ("ydm" if swapped else "ymd"))
    if named:
        month = month.str.head(3).replace(MONTHS)
    year, month, day = (part.cast(pl.Int64, strict=False) for part in (year, month, day))
    year = year + pl.when(year <= LAST_SHORT_YEAR).then(2000).when(year < 100).then(1900).otherwise(0)
    return pl.when(month.is_between(1, 12), day.is_between(1, 31)).then(year * 10000 + month * 100 + day)


def _settled(own: pl.DataFrame, other: pl.DataFrame) -> Spelled:
    doubts = []
    for kind, names in (("number", ("a decimal point", "a decimal comma")), ("date", ("day first", "month first"))):
        usual, unusual = pl.col(kind), pl.col(f"other_{kind}")
        known = other.select(pl.coalesce(usual, unusual)).to_series().drop_nulls().unique().implode()
        votes = (
            own.filter(usual.ne_missing(unusual))
            .group_by("attribute")
            .agg(
                proof=unusual.count().cast(pl.Int64) - usual.count(),
                hint=unusual.is_in(known).sum().cast(pl.Int64) - usual.is_in(known).sum(),
                example=pl.col("value").min(),
            )
            .with_columns(switch=(pl.col("proof") > 0) | ((pl.col("proof") == 0) & (pl.col("hint") > 0)))
        )
        open_votes = votes.filter(proof=0).sort("attribute").select("attribute", "example", "switch")
        doubts += [(attribute, example, names[switch]) for attribute, example, switch in open_votes.iter_rows()]
        switched = pl.col("attribute").is_in(votes.filter("switch")["attribute"].implode())
        reading = pl.when(switched).then(pl.coalesce(unusual, usual)).otherwise(pl.coalesce(usual, unusual))
        own = own.with_columns(reading.alias(kind))

    holds_dates = pl.col("compact_date").is_not_null().mean().over("attribute") >= MOSTLY
    own = own.with_columns(date=pl.coalesce("date", pl.when(holds_dates).then("compact_date")))
    own = own.with_columns(date=pl.coalesce("date", _serial_date(other["date"].drop_nulls())))
    own = own.with_columns(number=pl.when(pl.col("date").is_null()).then("number"))
    number = pl.col("number")
    # Digits alone may be a code too long for a float, so they keep their own spelling, less the leading zeros.
    whole = pl.when(pl.col("text").str.contains(r"^\d+$")).then(pl.col("text").str.replace(r"^0+(\d)", "$1"))
    text = pl.coalesce(pl.col("date").cast(pl.String), whole, number.cast(pl.String).str.strip_suffix(".0"), "text")
    return Spelled(own.with_columns(text=text).drop("other_number", "other_date", "compact_date"), doubts)


def _serial_date(their_dates: pl.Series) -> pl.Expr:
    """A spreadsheet's day numbers as dates, in a column where many of them are then dates of the other side."""
    number = pl.col("number")
    days = pl.when(number.is_between(*SERIAL_DATES), number % 1 == 0).then(number - SPREADSHEET_EPOCH)
    day = days.cast(pl.Int32).cast(pl.Date).dt
    date = day.year().cast(pl.Int64) * 10000 + day.month().cast(pl.Int64) * 100 + day.day()
    known = their_dates.unique()
    by_chance = len(known) / (SERIAL_DATES[1] - SERIAL_DATES[0])
    shared = date.is_in(known.implode()).fill_null(False).mean().over("attribute")
    return pl.when(date.is_not_null().mean().over("attribute") >= MOSTLY, shared > 2 * SOME + 4 * by_chance).then(date)

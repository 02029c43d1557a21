"""Numbers, amounts, dates, durations and missing values as people write them."""

import polars as pl

from mmp.reading.names import EXACT

# In a column of text, "none" and "-" may well be categories.
MISSING_TEXT = ("?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N")
_MISSING_NUMBER = [
    *{spelling.lower() for spelling in MISSING_TEXT},
    *("none", "nil", "missing", "n.a.", "n.a", "-nan", ".", "..", "-", "--", "---", "–", "—", "−"),
    *("#na", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
]
# What a spreadsheet would run. Apostrophes count too, so that removing one restores the text.
FORMULA = r"'*[=+\-@\t\r]"

# Other forms of the signs, the full-width characters and the marks that group digits.
_SIGNS = {"−": "-", "–": "-", "∞": "inf"} | {chr(ord(c) + 0xFEE0): c for c in "0123456789.,+-%"}
_SIGNS |= dict.fromkeys("'’ \u00a0\u202f\u2009", " ")
_GROUPED = r"([1-9]\d{0,2}([, ]\d{3})*|[1-9]\d?([, ]\d\d)+)[, ]\d{3}"  # India groups by two
_NUMBER = rf"(?i)^[+-]?(((\d+|{_GROUPED})(\.\d*)?|\.\d+)(e[+-]?\d+|\s?%)?|inf|infinity)$"
_CURRENCY = (
    r"[A-Z]{0,3}\p{Sc}|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|HKD|SGD|INR|KRW|BRL|MXN|ZAR|RUB|TRY"
    r"|SEK|NOK|DKK|PLN|CZK|HUF|kr\.?|zł|Kč|Ft|Rs\.?|Fr\.|円|元"
)
_MEASURE = r"[kmµ]?g|lbs?|oz|[kcmµn]m|\sm|m²|mi|ft|m?[lL]|km/h|mph|°[CF]?|[kKMGT]i?B|years?|months?"
_UNIT = rf"^([-+(]?)({_CURRENCY})\s?|\s?({_CURRENCY}|{_MEASURE})(\)?)$"

_CLOCK = (
    r"(?<hour>\d+):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?<half>[AaPp][Mm])? ?(?:Z|UTC|(?:\+|(?<west>-))(?<zone_hour>\d\d):?(?<zone_minute>\d\d)?)?"
)
_PART = r"(?:\d{1,4}|[A-Za-z]{3,9})"
_DATE = rf"(?:{_PART}(?:[./年月-]|[.,]? )){{1,2}}\d{{1,4}}日?|\d\d[A-Za-z]{{3}}\d{{4}}"
_MOMENT = rf"^(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?(?<date>{_DATE})(?:[T ,]+{_CLOCK})?$"
_DATE_ORDERS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%B-%Y", "%B-%d-%Y")
_MILLISECONDS = {"w": 604_800_000, "d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_WORDS = ("w|weeks?", "d|days?", "h|hrs?|hours?", "m|mins?|minutes?", "s|secs?|seconds?", "ms")
_SPAN = "".join(
    rf"(?:(?<{unit}>-?\d+(?:\.\d+)?) ?(?:{words}),? ?)?"
    for unit, words in zip(_MILLISECONDS, _WORDS, strict=True)
)
_DURATION = rf"^{_SPAN}(?:(?:\+|(?<minus>-))?{_CLOCK})?$"


def unguard(text: pl.Series) -> pl.Series:
    """Undo the apostrophe that keeps text from running, and the ``="007"`` of other programs."""
    return text.str.replace(f"""^(?:'({FORMULA})|="([^"]*)"$)""", "${1}${2}")


def is_missing(text: pl.Series) -> pl.Series:
    return text.is_null() | text.str.to_lowercase().is_in(_MISSING_NUMBER)


def unit_of(text: pl.Series) -> pl.Series:
    """The currency, measure or percent sign that goes with a number; null if it stands alone."""
    text = text.str.replace_many(_SIGNS)
    unit = text.str.extract(_UNIT, 2).fill_null(text.str.extract(_UNIT, 3)).str.strip_suffix("s")
    return unit.fill_null(text.str.extract("(%)$"))


def to_number(text: pl.Series, decimal: str) -> pl.Series:
    """Parse text with the given decimal mark; null where it is no number. 50% is 0.5."""
    if decimal == ",":
        swapped = text.str.replace_many([*".,．，"], [*",.,."])
        text = text.zip_with(text.str.starts_with(EXACT), swapped)
    plain = text.cast(pl.Float64, strict=False).fill_nan(None)
    if plain.count() == text.count():
        return plain
    # The patterns are slow, so they see only what is left, and each spelling once.
    left = text.filter(plain.is_null()).unique()
    bare = left.str.strip_prefix("'").str.strip_prefix(EXACT).str.replace_many(_SIGNS)
    # Accountants put a debt in brackets.
    bare = bare.str.replace(r"^(?:\((.*\p{Sc}.*)\)|(\p{Sc}) ?\((.*)\))$", "-${1}${2}${3}")
    bare = bare.str.replace(_UNIT, "${1}${4}")
    # An exponent, unlike a division, gives 12.3% the very bits of 0.123.
    digits = bare.str.extract(_NUMBER, 0).str.replace_many({",": "", " ": "", "%": "e-2"})
    numbers = digits.cast(pl.Float64, strict=False)
    return plain.fill_null(text.replace_strict(left, numbers, default=None))


def time_readings(text: pl.Series, date_format: str | None) -> list[pl.Series]:
    """Each way to read most of the text as dates or as durations, with null where it fails."""
    if not text.drop_nulls().head(20).str.contains(r"\d").any():
        return []

    def fits(reading: pl.Series) -> bool:
        return 2 * reading.count() > text.count()

    if date_format is not None:
        try:
            asked = text.str.to_datetime(date_format, time_unit="ms", strict=False)
        except pl.exceptions.PolarsError:
            raise ValueError(f"--date-format: {date_format!r} is not like '%d/%m/%Y'") from None
        if fits(asked):
            return [asked]
    if text.str.contains(r"^(\d{1,3}\.){2}\d$").any():  # versions, such as 10.15.7
        return []
    if fits(text.filter(text.str.contains(_MOMENT))):
        return list(filter(fits, _dates(text)))
    # "30s" is more often an age, and without hours or seconds "3m" is metres, millions or months.
    lone_m = text.str.contains(r"^[\d.]+ ?m$").any() and not text.str.contains(r"\d ?[hs]").any()
    if lone_m or text.str.contains(r"^\d*0s$").all():
        return []
    is_iso = text.str.contains(r"^P(\d+[DW]|T)")
    spans = text.str.replace_all("[PT]", "").str.to_lowercase().zip_with(is_iso, text)
    if not fits(spans.filter(spans.str.contains(_DURATION))):
        return []
    # Beside 1:02:10, 59:30 may be minutes and seconds.
    stopwatch = spans.str.replace(r"^\d:\d\d$", "0${0}").str.replace(r"^\d\d:\d\d$", "0:${0}")
    is_mixed = spans.str.contains(r"^\d+:\d\d:").any() and not stopwatch.equals(spans)
    return [_durations(spans), _durations(stopwatch)] if is_mixed else [_durations(spans)]


def _extract(text: pl.Series, pattern: str, *results: pl.Expr) -> pl.DataFrame:
    """Results made from a pattern's groups, a slice at a time, since each group takes memory."""
    slices = (rows.to_series() for rows in text.to_frame().iter_slices(50_000))
    return pl.concat(s.str.extract_groups(pattern).struct.unnest().select(results) for s in slices)


def _clock() -> pl.Expr:
    """The milliseconds from midnight in UTC, from the groups of ``_CLOCK``."""
    hour, minute, second, zone_hour, zone_minute = (
        pl.col(part).cast(pl.Float64).fill_null(0)
        for part in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    half = pl.col("half").str.to_lowercase().replace_strict({"am": 0, "pm": 12}, default=None)
    hour = (hour % 12 + half).fill_null(hour)
    zone = (zone_hour * 60 + zone_minute) * pl.when(pl.col("west").is_null()).then(1).otherwise(-1)
    return (hour * 60 + minute - zone) * 60_000 + second * 1000


def _dates(text: pl.Series) -> list[pl.Series]:
    parts = pl.col("date").str.extract_all(r"\d+|[A-Za-z]+")
    dashed = parts.list.join("-")
    date, clock = _extract(
        text, _MOMENT, dashed, _clock().round().cast(pl.Duration("ms")).alias("clock")
    )
    # A month alone starts on its first day.
    date = date.str.replace(r"^(\d\d)-((19|20)\d\d)$", "${2}-${1}")
    date = date.str.replace(r"^(\d{4}-\d\d)$", "${1}-01").str.replace(r"^(\D+-\d{4})$", "01-${1}")
    has_century = date.str.contains(r"\d{4}").any()
    formats = (order if has_century else order.replace("Y", "y") for order in _DATE_ORDERS)
    days = (date.str.to_datetime(form, time_unit="ms", strict=False) for form in formats)
    return [day + clock for day in days]


def _durations(text: pl.Series) -> pl.Series:
    """Spans such as 1:30:00, 1h 30m, 2 days 01:30:00 and PT1H30M, and times of day."""
    spans = (pl.col(unit).cast(pl.Float64) * size for unit, size in _MILLISECONDS.items())
    clock = pl.when(pl.col("minus").is_null()).then(_clock()).otherwise(-_clock())
    total = pl.sum_horizontal(clock, *spans) * 1000
    found = pl.when(pl.any_horizontal(pl.all().is_not_null())).then(total.round())
    return _extract(text, _DURATION, found.cast(pl.Duration("us"), strict=False)).to_series()


def as_days(column: pl.Series) -> pl.Series:
    """Dates, times and durations as a number of days. Any other column comes back as it is."""
    if not column.dtype.is_temporal():
        return column
    if column.dtype in (pl.Time, pl.Duration):
        ticks = column.cast(pl.Duration("us")).to_physical()
        return pl.Series(ticks.to_numpy() / 86_400e6, nan_to_null=True)
    return pl.Series(column.dt.epoch("ms").to_numpy() / 86_400e3, nan_to_null=True)

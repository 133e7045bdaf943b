"""Stata, SAS and SPSS store dates and times as plain numbers, whose meaning is in the column's display format."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Conversion = Callable[[Numbers], pa.Array]
_DAY = 86400
_STATA_AND_SAS_EPOCH, _SPSS_EPOCH = "1960-01-01", "1582-10-14"


def converted(kind: str, display_format: str | None, values: pa.Array) -> pa.Array | None:
    """None if the format shows the number itself."""
    for pattern, convert in _FORMATS[kind].items():
        if re.fullmatch(f"(?:{pattern})[0-9.]*", display_format or "", re.IGNORECASE):
            return convert(values.cast(pa.float64()).to_numpy(zero_copy_only=False))
    return None


def _moments(numbers: Numbers, seconds: float, epoch: str = _STATA_AND_SAS_EPOCH) -> pa.Array:
    is_missing = np.isnan(numbers)
    elapsed = np.where(is_missing, 0, numbers) * seconds
    if (np.abs(elapsed) > 8000 * 365 * _DAY).any():
        raise ValueError("a column that is formatted as a date holds a number that no date has")
    moments = np.datetime64(epoch, "us") + np.round(elapsed * 1e6).astype("timedelta64[us]")
    return pa.array(moments, mask=is_missing)


def _days(numbers: Numbers, in_a_day: float = 1, epoch: str = _STATA_AND_SAS_EPOCH) -> pa.Array:
    return _moments(np.floor(numbers / in_a_day), _DAY, epoch).cast(pa.date32())


def _periods(numbers: Numbers, months: int) -> pa.Array:
    """The first day of each month, quarter or half year since 1960."""
    start = np.datetime64(_STATA_AND_SAS_EPOCH, "M")
    firsts = start + (np.floor(np.nan_to_num(numbers)) * months).astype("timedelta64[M]")
    return _days(np.where(np.isnan(numbers), np.nan, (firsts.astype("datetime64[D]") - start).astype(float)))


def _weeks(numbers: Numbers) -> pa.Array:
    """Stata's year has 52 weeks, and the first starts on January 1."""
    years, weeks = np.divmod(np.floor(numbers), 52)
    starts = _periods(years, 12).to_numpy(zero_copy_only=False) - np.datetime64(_STATA_AND_SAS_EPOCH)
    return _days(starts / np.timedelta64(1, "D") + 7 * weeks)


def _texts(numbers: Numbers, write: Callable[[float], str]) -> pa.Array:
    coded = pa.array(numbers, from_pandas=True).dictionary_encode()
    return pa.array(map(write, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)


def _clock(seconds: float) -> str:
    """A duration of 30 hours stays 30:00:00, which no time of day is."""
    minutes, microseconds = divmod(round(abs(seconds) * 1e6), 60_000_000)
    clock = f"{minutes // 60:02}:{minutes % 60:02}:{microseconds / 1e6:09.6f}".removesuffix(".000000")
    return f"-{clock}" if seconds < 0 else clock


_clocks = partial(_texts, write=_clock)
_SAS: dict[str, Conversion] = {
    "DATETIME|DATEAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|MDYAMPM|(B|E|IS)8601D[TNXZ]|NLDATM[A-Z]*": partial(
        _moments, seconds=1
    ),
    "TIME|TIMEAMPM|HHMM|(B|E|IS)8601TM|NLTIME|NLTIMAP": _clocks,
    "TOD": lambda numbers: _clocks(numbers % _DAY),
    "(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DATE|DAY|YYMON|MONYY|MONNAME|MONTH|DOWNAME|QTRR?|YEAR"
    "|WEEKDAT[EX]|WEEKDAY|WEEK[UVW]|WORDDAT[EX]|JULDAY|JULIAN|(B|E|IS)8601DA|NLDATE[A-Z]*": _days,
    "PERCENTN?|NLPCT[IN]?": partial(_texts, write=lambda share: f"{Decimal(repr(share)).scaleb(2):f}%"),
}
_FORMATS: dict[str, dict[str, Conversion]] = {
    "dta": {
        r"%-?tc(?-i:HH|Hh|hH|hh|MM|SS|am|AM|[:._s])+": lambda numbers: _clocks(numbers / 1000 % _DAY),
        "%-?tc.*": partial(_moments, seconds=1e-3),
        "%-?t?d.*": _days,
        "%-?tw.*": _weeks,
        "%-?tm.*": partial(_periods, months=1),
        "%-?tq.*": partial(_periods, months=3),
        "%-?th.*": partial(_periods, months=6),
    },
    "sav": {
        "DATETIME|YMDHMS": partial(_moments, seconds=1, epoch=_SPSS_EPOCH),
        "[AEJS]?DATE|MOYR|QYR|WKYR": partial(_days, in_a_day=_DAY, epoch=_SPSS_EPOCH),
        "D?TIME": _clocks,
    },
    "sas7bdat": _SAS,
    "xport": _SAS,
}

"""Sentinel values, such as `N/A` or 9999, which people and programs write for a missing value."""

import re

_CERTAIN = re.compile(
    r"|\?+|#?n[/.]a\.?|null|\\n|nan|nat|undefined|tbd|tba|no (data|value)|#(value!|ref!|div/0!)"
    r"|not[ _](available|applicable|provided|specified|known|set|given)|0000-00-00( 00:00:00)?"
)
# `None` may be a level of risk, `NA` Namibia, and `-` a sign.
_POSSIBLE = re.compile(
    r"na|none|nil|unk|unknown|unspecified|missing|empty|blank|default|dummy|test|placeholder|todo|asdf"
    r"|[-_.*#/]+|x{2,}|z{3,}|-1|0|-?9{2,}|[0 ()+.-]{3,}|[9 ()+.-]{4,}|1{5,}|12345(6(7(8(90?)?)?)?)?"
    r"|(no-?(e?mail|reply|ne)?|test|unknown|dummy|na|null)@.*"
)
_NUMBER = re.compile(
    r"-1|-?9{2,}(\.9+)?|-?8{3,}|1{5,}|12345(6(7(89?)?)?)?|255|32767|-32768|65535|2147483647|-2147483648"
    r"|4294967295|9223372036854775807|19000101|19700101|99991231"
)
_DAY = re.compile(
    r"(0001|1000|1753|1800|190[01]|1904|1970|2099|2100|2999|3000|9999)-01-01|1899-12-3[01]|1969-12-31"
    r"|(2049|2099|2199|2999|4712|9999)-12-31|9999-09-09|-?infinity"
    r"|0?1[/.-]0?1[/.-](0001|1753|1900|1970)|(12[/.-]31|31[/.-]12)[/.-](1899|2099|9999)"
)
WORDS = rf"(?i)\s*({_CERTAIN.pattern}|-+|na|none|unknown|missing)\s*"
"""Looked for however rare they are."""


def is_certain(text: str) -> bool:
    return bool(_CERTAIN.fullmatch(_bare(text)))


def is_possible(text: str) -> bool:
    return is_certain(text) or bool(_POSSIBLE.fullmatch(_bare(text))) or is_sentinel_day(text)


def is_sentinel_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(re.sub(r"\.0*$", "", text)))


def is_sentinel_day(text: str) -> bool:
    return bool(_DAY.fullmatch(re.sub(r"[ T](00:00|23:59)\S*$", "", text)))


def _bare(text: str) -> str:
    return re.sub(r"^[(<\[](.+)[)>\]]$", r"\1", text.strip().lower())

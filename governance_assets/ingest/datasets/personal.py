"""Tells e-mail addresses, phone numbers and card numbers by their form."""

import re
from collections.abc import Sequence

TAGS = {"email": "pii", "phone": "pii", "card": "pci"}

_EMAIL = re.compile(r"[\w.%+'-]{1,64}@(?:[^\W_][\w-]{0,62}\.)+[^\W\d_]{2,}")
_CARD = re.compile(
    r"4\d{12}(\d{3}){0,2}|(5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(35|6\d)\d{14,17}|(2131|1800)\d{11}"
)
_DIGIT_RUN = re.compile(r"(?<![\d.])\d(?:[ -]?\d){12,18}(?!\d)")
_EXTENSION = r"(?: ?(?:x|ext\.?) ?\d{1,6})?"
_INTERNATIONAL = r"\(?\+(?!\d+\.\d+$)[1-9](?:[ ()./-]{0,2}\d){7,14}"
_NORTH_AMERICAN = r"(?:(?:00)?1[ .-]?)?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
_NATIONAL = r"(?=(?:\D*\d){10,12}$)(?:\(0\d{1,4}\) ?|0[1-9]\d{0,3} )\d{2,8}(?:[ -]\d{2,4}){0,3}"
_PHONE = re.compile(f"(?:{_INTERNATIONAL}|{_NORTH_AMERICAN}|{_NATIONAL}){_EXTENSION}")
_PHONE_IN_TEXT = re.compile(rf"(?<![\w-])(?:{_INTERNATIONAL}|{_NORTH_AMERICAN})(?![\w-])")
# Bare digits may be anything, so they count only under a name that says so.
_DIALLED = re.compile(rf"(?!\d{{4}}-\d\d-\d\d$)[+(]*\d(?:[ ()./-]{{0,2}}\d){{6,14}}{_EXTENSION}")
_PHONE_NAME = re.compile(r"phone|mobil|msisdn|telef|(?<![a-z])(tel|fax|cell|gsm)(no|nr|num)?(?![a-z])")
_ID_NAME = re.compile(r"(?<![a-z])(id|key|count)$")


def looks_like(name: str, sample: Sequence[str]) -> str | None:
    """`sample` holds different values, without placeholders."""
    values = [text.strip() for text in sample]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    phone = _DIALLED if _PHONE_NAME.search(words) and not _ID_NAME.search(words) else _PHONE
    for kind, matches in (
        ("email", sum(bool(_EMAIL.search(text[:300])) and "://" not in text for text in values)),
        ("card", sum(map(_is_card, values))),
        ("phone", sum(bool(phone.fullmatch(text)) for text in values)),
    ):
        # One in ten of any numbers passes Luhn's check, and an address is never an accident.
        if matches and matches >= len(values) * (0.2 if kind == "email" else 0.5):
            return kind
    return None


def holds_personal(text: str) -> bool:
    """For a stray value in a column of other things, such as remarks."""
    return bool(
        _EMAIL.search(text) or _PHONE_IN_TEXT.search(text) or any(map(_is_card, _DIGIT_RUN.findall(text)))
    )


def _is_card(text: str) -> bool:
    if not _CARD.fullmatch(digits := re.sub("[ -]", "", text)):
        return False
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(number // 10 + number % 10 for number in doubled) % 10 == 0

"""Tells personal values and credentials by their form."""

import ipaddress
import re
from collections.abc import Sequence

FORMS = {
    "email": ("email", "email", "e-mail addresses"),
    "phone": ("phone", "phone", "phone numbers"),
    "card": ("card", "payment_card", "card numbers"),
    "iban": ("bank_account", "financial", "bank account numbers"),
    "ssn": ("national_id", "government_id", "social security numbers"),
    "ip": ("ip_address", "device", "IP addresses"),
    "secret": ("secret", "credential", "password hashes, keys or tokens"),
}
"""For each answer of `looks_like`: its kind, its category, and what to call such values."""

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
_SSN = re.compile(r"(?!000|666)\d{3}-(?!00)\d\d-(?!0000)\d{4}")
_IBAN = re.compile(r"[A-Z]{2}\d\d[A-Z\d]{11,30}")
_SECRET = re.compile(
    r"\$(?:2[abxy]|argon2\w*|scrypt|pbkdf2[\w-]*|[156y])\$\S{16}|pbkdf2_sha\d+\$|eyJ[\w-]+\.eyJ[\w-]+\."
    r"|-----BEGIN [A-Z ]*PRIVATE KEY|[sr]k_(?:live|test)_\w{10}|gh[pousr]_\w{30}|AKIA[A-Z\d]{16}$"
)
_VERSION_NAME = re.compile(
    r"version|build|release|firmware|(?<![a-z])(ver|oid|mask|section)(?![a-z])|netmask"
)


def looks_like(name: str, sample: Sequence[str]) -> str | None:
    """`sample` holds different values, without placeholders."""
    values = [text.strip() for text in sample]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    phone = _DIALLED if _PHONE_NAME.search(words) and not _ID_NAME.search(words) else _PHONE
    for kind, matches in (
        ("email", sum(bool(_EMAIL.search(text[:300])) and "://" not in text for text in values)),
        ("card", sum(map(_is_card, values))),
        ("iban", sum(map(_is_iban, values))),
        ("ssn", sum(bool(_SSN.fullmatch(text)) for text in values)),
        ("ip", 0 if _VERSION_NAME.search(words) else sum(map(_is_ip, values))),
        ("secret", sum(bool(_SECRET.match(text)) for text in values)),
        ("phone", sum(bool(phone.fullmatch(text)) for text in values)),
    ):
        # One in ten of any numbers passes Luhn's check, and an address is never an accident.
        if matches and matches >= len(values) * (0.2 if kind == "email" else 0.5):
            return kind
    return None


def holds_personal(text: str) -> bool:
    """For a stray value in a column of other things, such as remarks."""
    return bool(
        _EMAIL.search(text)
        or _PHONE_IN_TEXT.search(text)
        or any(map(_is_card, _DIGIT_RUN.findall(text)))
        or any(_SSN.fullmatch(word) or _SECRET.match(word) or _is_iban(word) for word in text.split())
    )


def _is_card(text: str) -> bool:
    if not _CARD.fullmatch(digits := re.sub("[ -]", "", text)):
        return False
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(number // 10 + number % 10 for number in doubled) % 10 == 0


def _is_iban(text: str) -> bool:
    if not _IBAN.fullmatch(plain := text.replace(" ", "")):
        return False
    return int("".join(str(int(letter, 36)) for letter in plain[4:] + plain[:4])) % 97 == 1


def _is_ip(text: str) -> bool:
    """Four small numbers are more often a version."""
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    return address.version == 6 or max(address.packed) > 30 or address.packed[0] == 10

"""What a column's description says about personal data."""

import re

_DECLARED = re.compile(
    r"\b(?:pii|phi|personal(?:ly)?[ -](?:data|information|identif\w+)|personenbezogene?|persoonsgegevens?"
    r"|donn[ée]es? (?:à caractère )?personnelles?|datos? personal(?:es)?"
    r"|dat[oi] personal[ei]|dados? pessoa\w+)\b",
    re.I,
)
_DENIED_BEFORE = re.compile(
    r"(?:\b(?:no|not|non|never|without|free of|remov\w+|strip\w+|scrub\w+|exclud\w+|whether|if"
    r"|keine?|nicht|sans|pas|sin|senza|sem|geen)|n't)\b[^.;,]{0,40}$",
    re.I,
)
_DENIED_AFTER = re.compile(
    r"\W{0,3}(?:(?:is|was|has been) )?"
    r"(?:no|false|none|free|removed|stripped|scrubbed|redacted)\s*(?:$|[^\w\s])",
    re.I,
)
_ASKS = re.compile(
    r"\W*(?:the |an? )?(?:whether|true if|flag|indicates|boolean"
    r"|(?:total |average )?(?:number|count) of)\b",
    re.I,
)
_CLAUSE_END = re.compile(
    r"[.;:,(\n]| - "
    r"|\b(?:that|which|who|where|when|used|as|at|in|on|to|from|with|if|by|associated|provided)\b",
    re.I,
)
_CHOICES = re.compile(
    r"[\w -]{1,16}(?:, [\w -]{1,16})*,? or [\w -]{1,16}\W*$|[\w -]{1,16}(?:, [\w-]{1,16}){2}"
)
_LONGEST = 2_000


def declares_personal(description: str) -> bool | None:
    """True for `Contains PII`, False for `Not personal data`, and None if it does not say."""
    text = description[:_LONGEST]
    said = [
        not (_DENIED_BEFORE.search(text[: found.start()]) or _DENIED_AFTER.match(text[found.end() :]))
        for found in _DECLARED.finditer(text)
    ]
    return any(said) if said else None


def asks_or_counts(description: str) -> bool:
    return bool(_ASKS.match(description))


def subject_of(description: str) -> str:
    """Its opening words as a name: `The phone of the caller, if any` gives `caller phone`."""
    if _CHOICES.match(description[:200]):  # `Email, post or phone` lists its values.
        return ""
    opening = _CLAUSE_END.split(description[:200], maxsplit=1)[0]
    noun, *owner = re.split(r"\b(?:of|for) (?:the|an?|this|each)\b", opening, maxsplit=1, flags=re.I)
    return " ".join(re.sub(r"^\s*(?:the|an?)\b", "", " ".join([*owner, noun]), flags=re.I).split())

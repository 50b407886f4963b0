"""What a recommendation is about, as words that can follow "accepted" or "dismissed"."""

_PHRASES = {
    "policy": "the policy {object} for {subject}",
    "term": "the term {object} for {subject}",
    "tag": "the tag {object} for {subject}",
    "owner": "the owner {object} for {subject}",
    "expert": "{object} as an expert on {subject}",
    "related_table": "{object} as related to {subject}",
    "uncatalogued_table": "the advice to catalogue {subject}",
    "ungoverned_table": "the advice to give {subject} a policy",
    "unused_table": "the finding that {subject} is unused",
    "duplicate_table": "the finding that {subject} repeats {object}",
    "poor_quality": "the finding that {subject} is of poor quality",
    "violation": "the violation on {subject} by {object}",
    "unused_grant": "the finding that {object} does not use a grant on {subject}",
}


def finding(kind: str, subject: str, object: str | None) -> str:
    phrase = _PHRASES.get(kind, "")
    if phrase and (object or "{object}" not in phrase):
        return phrase.format(subject=subject, object=object)
    words = kind.replace("_", " ")
    return f"the {words} {object} for {subject}" if object else f"the {words} on {subject}"

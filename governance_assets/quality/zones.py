"""The zones of the lake, and the promotions that are allowed between them."""

from governance_assets.errors import GovernanceError
from governance_assets.graph.schema import ZoneName

Zone = ZoneName

ZONES: dict[Zone, str] = {
    "landing": "Arriving data is checked and masked here, and nothing is kept.",
    "raw": "Data as it passed the landing zone. It is never altered.",
    "trusted": "Data that is cleaned, and meets its requirements.",
    "refined": "Trusted data that is shaped for one use.",
    "sandbox": "Copies to explore and to train on. Results can enter the raw zone.",
    "archival": "Data that is seldom used. It returns to the zone that it came from.",
}
NEXT: dict[Zone, tuple[Zone, ...]] = {
    "landing": ("raw",),
    "raw": ("trusted", "sandbox"),
    "trusted": ("refined", "sandbox"),
    "refined": ("sandbox",),
    "sandbox": ("raw",),
    "archival": (),
}


def zone_named(text: str | None, after: Zone) -> Zone:
    """By default, the one that follows."""
    for zone in ZONES:
        if zone == (text or NEXT[after][0]).lower():
            return zone
    raise GovernanceError(f"There is no zone `{text}`. Choose from: {', '.join(NEXT[after])}.")


def check_promotion(start: Zone, end: str) -> None:
    if end == "archival":
        raise GovernanceError("a dataset is not promoted to archival. Archive it.")
    if start == "archival":
        raise GovernanceError("an archived dataset can only return to its zone, by `governance unarchive`.")
    if end not in NEXT[start]:
        raise GovernanceError(f"from {start}, a dataset goes to {' or '.join(NEXT[start])}, not to {end}.")


def zone_of_improved(zone: Zone) -> Zone:
    """Landing keeps nothing and raw is never altered, so what is improved there goes to the next zone."""
    return NEXT[zone][0] if zone in ("landing", "raw") else zone

"""The real user, dashboard and dbt model that a tool names in a query's comment or tag.

Comments are never stored, and may hold anything. So only these three values are taken, and only from a
comment that has the form that a tool writes.
"""

import re
from urllib.parse import unquote

import polars as pl

ATTRIBUTION = pl.Schema(dict.fromkeys(("named_user", "dashboard", "dbt_model"), pl.String))
_Attribution = tuple[str | None, str | None, str | None]

_MAY_NAME = r"(?i)(?:--|/\*)[^\n]*?\s*(?:\{|\w\s*:|\w=')"
# Quoted text is matched too, so that what looks like a comment inside it is passed over.
_QUOTED_OR_COMMENT = r"""'(?:[^'\\]|\\(?s:.))*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*(?s:.*?)\*/"""
_TOOL = re.compile(r"(?<![a-z])(looker|metabase|tableau|redash|sigma|hex|superset|lightdash|mode)(?![a-z])")
_FORMS = re.compile(
    r"""\s*\{\s*"|(?:\w+='[^']*',?\s*)+$|.*?\b(?:query_id|query id|queue):""", re.IGNORECASE | re.DOTALL
)
_PAIR = re.compile(r"""([\w.-]+)["']?\s*[:=]\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s,;"'{}\[\]]+))""")
_LABEL = re.compile(r'"key"\s*:\s*("[^"]*")\s*,\s*"value"')
_REPORT = re.compile(r"/(?:reports|workbook)/([^/?#]+)")
_USERS = ("useremail", "enduser", "username", "user")
_USER_IDS = ("userid", "userluid", "optionaluserid")
_DASHBOARDS = (
    "dashboardname",
    "dashboardtitle",
    "dashboard",
    "dashboardid",
    "dashboardluid",
    "dashboarduuid",
)
_OF_TOOLS = ("workbook", "workbookluid", "projectname")
_NOBODY = ("", "null", "none", "nil", "scheduled", "api", "anonymous", "unknown")
_LONGEST_NOTE, _LONGEST_VALUE = 5000, 200


def attributions(rows: pl.DataFrame) -> pl.DataFrame:
    """For each row's `sql` and `tag`, the columns of `ATTRIBUTION`."""
    numbered = rows.select("sql", "tag").with_row_index()
    comments = (
        numbered.filter(pl.col("sql").str.contains(_MAY_NAME))
        .select("index", note=pl.col("sql").str.extract_all(_QUOTED_OR_COMMENT))
        .explode("note")
        .filter(pl.col("note").str.contains(r"^(--|/\*)"))
    )
    tags = numbered.select("index", note="tag " + pl.col("tag")).drop_nulls()
    notes = pl.concat([tags, comments])
    distinct = notes["note"].unique()
    read = pl.DataFrame(list(map(_read, distinct)), ATTRIBUTION, orient="row").with_columns(note=distinct)
    found = notes.join(read, "note", maintain_order="left").group_by("index")
    first = found.agg(pl.col(*ATTRIBUTION).drop_nulls().first())
    return numbered.select("index").join(first, "index", "left", maintain_order="left").drop("index")


def _read(note: str) -> _Attribution:
    is_tag = note.startswith("tag ")
    text = note[4 if is_tag else 2 : _LONGEST_NOTE].removesuffix("*/").strip()
    # A tool signs its comment at the start, as in `Looker Query Context '{...}'` or `Metabase:: userID: 7`.
    signed = _TOOL.match(text.lower().removeprefix('partner: "'))
    signed = signed if "{" in text or "::" in text else None
    if not (is_tag or signed or _FORMS.match(text)):
        return None, None, None
    pairs = _PAIR.findall(_LABEL.sub(r"\1", text))
    said = {_key(key): unquote(double or single or bare).strip() for key, double, single, bare in pairs[::-1]}

    def first(*keys: str) -> str | None:
        values = (said.get(key, "") for key in keys)
        return next((v for v in values if v.lower() not in _NOBODY and len(v) <= _LONGEST_VALUE), None)

    address = said.get("url") or said.get("sourceurl") or ""
    hints = [*(pair[0] for pair in pairs), *(said.get(key, "") for key in ("app", "client", "tool"))]
    hints += re.findall(r"//(?:\w+\.)?(mode|sigma)", address) + ["tableau"] * ('"tableau' in text)
    tool = found[1] if (found := signed or _TOOL.search(" ".join(hints).lower())) else ""
    # In an application's comment, an address or a number is as likely a customer's.
    user, number = first(*["email"] * bool(tool), *_USERS), tool and first(*_USER_IDS)
    report = tool and _REPORT.search(address)
    dashboard = first(*_DASHBOARDS, *_OF_TOOLS * bool(tool)) or (
        report[1][:_LONGEST_VALUE] if report else None
    )
    model = first("nodeid", "dbtnodeid", "dbtmodel")
    return (
        (user or "").removeprefix("@") or (f"{tool}:{number}" if number else None),
        f"{tool}/{dashboard}" if tool and dashboard else dashboard,
        model if model and ("dbtmodel" in said or re.match(r"(model|seed|snapshot|test)\.", model)) else None,
    )


def _key(written: str) -> str:
    return re.sub(r"[^a-z]", "", written.lower()).removeprefix("lookercontext")

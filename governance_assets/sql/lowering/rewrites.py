"""Valid SQL that sqlglot refuses or misreads, reworded so that it reads and writes the same columns.

The patterns run on `syntax.text_of`, which has no comments or values, and at most one space between tokens.
"""

import re

from governance_assets.sql.syntax import CALL, METHOD, PATTERN, function_names
from governance_assets.sql.tokens import MYSQL, TSQL

_PART = r'(?:[\w$#]+|"[^"]*"|`[^`]*`)'
_NAME = rf"@?{_PART}(?: ?\.+ ?{_PART})*"
_GROUP = r"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)"
_OUTSIDE = rf"(?:[^()]|{_GROUP})"
# No table of a system schema counts as written, so this stands for a file.
_TO_FILE = "INSERT INTO information_schema.file"
_UNITS = (
    "year|quarter|month|week|day|hour|minute|second|millisecond|dow|doy|epoch"
    "|yy|yyyy|mm|mon|d|dd|wk|hh|mi|min|ss|sec"
)
_UNIT_FIRST = r"date_?add|date_?diff|date_?part|datename|timestamp_?add|timestamp_?diff"
_KNOWS_UNITS = TSQL | {"snowflake", "bigquery"}


def _rules(*pairs: tuple[str, str]) -> tuple[tuple[re.Pattern[str], str], ...]:
    return tuple((re.compile(pattern, re.IGNORECASE), replacement) for pattern, replacement in pairs)


_SIGNS_IN_TSQL = (
    "E TOP",
    "INSERT TOP",
    "DELETE FROM",
    "OUTPUT ",
    ".VALUE",
    ".QUERY",
    ".NODES",
    ".EXIST",
    "(NOLOCK",
)
_MISREAD_IN_TSQL = _rules(
    (r"(?<!WITH)(?<!WITH )\(NOLOCK\)", " "),
    (r"\b(DELETE|UPDATE|INSERT|MERGE) TOP ?\([^()]*\)(?: ?PERCENT)?", r"\1"),
    (rf"\bDELETE FROM ({_NAME}(?: WITH ?{_GROUP})?(?: OUTPUT {_OUTSIDE}*?)? FROM\b)", r"DELETE \1"),
    (
        rf"\bDELETE (?:FROM )?({_NAME})( OUTPUT (?:(?! FROM\b| WHERE\b){_OUTSIDE})*+)(?! FROM\b)",
        r"DELETE \1\2 FROM \1",
    ),
    (rf"\b(APPLY) ({_NAME})\.nodes ?\(", r"\1 nodes(\2, "),
    (r"\.(value|query|exist) ?\(", rf" + {METHOD}\1("),
    # sqlglot has no room for a qualified name or a column list after OUTPUT ... INTO, so they ride along.
    (
        rf"\b(OUTPUT (?:(?! FROM | WHERE | SELECT | VALUES\b).){{1,4000}}?) INTO ({_NAME}(?: ?{_GROUP})?)",
        r"\1, (SELECT 0 INTO __output__ FROM \2)",
    ),
    (r"(INTO __output__ FROM [^()]*)\(", r"\1 AS __log__("),
)
_MODIFIERS = (
    r"^(INSERT|UPDATE|DELETE)(?: (?:LOW_PRIORITY|HIGH_PRIORITY|DELAYED|QUICK|IGNORE|ONLY))+\b",
    r"\1",
)
_MISREAD_IN_MYSQL = _rules(
    _MODIFIERS,
    (r"^DELETE FROM ([^()]*?) USING (?!\()", r"DELETE \1 FROM "),
    *[(r"^(DELETE [^()]*?)\.\*(?=(?:,[^()]*?)? FROM\b)", r"\1")] * 4,
)
_MISREAD_UNITS = _rules(
    (rf"\b({_UNIT_FIRST}) ?\( ?(?:{_UNITS})s? ?,(?=(?:[^(),]|{_GROUP})++,)", rf"{CALL}\1('0',"),
    (rf"\b(date_?part|datename) ?\( ?(?:{_UNITS}) ?,", rf"{CALL}\1('0',"),
)
_MISREAD_IN_POSTGRES = _rules(
    (rf"(?<![\w.])(date_trunc|date_part)(?= ?\( ?(?!(?:{_UNITS})\b)\w)", rf"{CALL}\1"),
)
_DYNAMIC_TABLE = rf"^CREATE .*?\bDYNAMIC TABLE (?:IF NOT EXISTS )?({_NAME})"
_MISREAD_PIPELINES = _rules(
    (
        rf"{_DYNAMIC_TABLE} ?({_GROUP}).*? REFRESH USING ?\(INSERT INTO SELF ((?:SELECT|WITH)\b.*)\)$",
        r"CREATE TABLE \1 \2 AS \3",
    ),
    (rf"{_DYNAMIC_TABLE}.*? REFRESH USING ?\((\w+ INTO) SELF\b(.*)\)$", r"\2 \1\3"),
    (r"^INSERT (?:ONCE INTO|INTO ONCE)\b", "INSERT INTO"),
)
_STAR_PATTERN = re.compile(r'\* (NOT )?(I?LIKE|GLOB|SIMILAR TO) "((?:[^"]|"")*)"', re.IGNORECASE)
_REFUSED = _rules(
    (r"^(?:REPLACE|UPSERT)\b(?! TABLE| VIEW)", "INSERT"),
    _MODIFIERS,
    (r"^(INSERT OVERWRITE [^()]*\([^()]*\)) IF NOT EXISTS\b", r"\1"),
    (r"^INSERT OVERWRITE (?:LOCAL )?DIRECTORY\b.*?(?= \(?(?:SELECT|WITH|FROM)\b)", _TO_FILE),
    (r"^(MERGE .*) REMOVE DUPLICATES$", r"\1 WHEN NOT MATCHED THEN INSERT ROW"),
    (
        rf"^CREATE (?:OR REPLACE )?STREAM (?:IF NOT EXISTS )?({_NAME}) "
        rf".*?\bON (?:\w+ )?(?:TABLE|VIEW) ({_NAME}).*",
        r"CREATE VIEW \1 AS SELECT * FROM \2",
    ),
    (r"\bOVERRIDING \w+ VALUE\b|\bWHERE CURRENT OF \w+|\bWITH (?:CASCADED |LOCAL )?CHECK OPTION", ""),
    (r"\bWITH READ ONLY$|\bWITH SCHEMA EVOLUTION\b|\bLOG ERRORS\b.*|\bWITH (?:UR|CS|RS|RR)$", ""),
    (rf"\b((?:INSERT|INTO|MERGE) {_NAME}) WITH ?\([\w ,]*\)", r"\1"),
    (r"^(INSERT .*?) EXEC(?:UTE)?\b.*", r"\1 VALUES (0)"),
    (rf"(?<![\w.])({_NAME}) ?([-+*/|&^])=", r"\1 = \1 \2"),
    (r"^(.*?) INTO (?:OUTFILE|DUMPFILE) '0'(?:(?! FROM\b).)*", rf"{_TO_FILE} \1"),
    (r"\bINTO @\w+(?: ?, ?@\w+)+", "INTO @variables"),
    (r"\{ ?(?:d|t|ts) '0' ?\}", "'0'"),
    (r"\{ ?OJ ([^{}]*)\}", r"\1"),
    (r"\bOPTION ?\(.*\)$", ""),
    (r"\bWATERMARK \S+(?: AS \w+)? DELAY OF INTERVAL \S+ \w+", ""),
    (r"\bAS REPLICA OF\b", "AS SELECT * FROM"),
    (
        rf"^ALTER TABLE ({_NAME}) (?:APPEND FROM|EXCHANGE PARTITION ?(?:{_GROUP}|\w+) WITH TABLE) "
        rf"({_NAME}).*",
        r"INSERT INTO \1 BY NAME SELECT * FROM \2",
    ),
    (
        rf"^ALTER TABLE ({_NAME}) SWITCH (?:PARTITION \w+ )?TO ({_NAME}).*",
        r"INSERT INTO \2 SELECT * FROM \1",
    ),
    (
        rf"^CREATE (?:OR REPLACE )?RECURSIVE VIEW ((?:{_PART} ?\. ?)*({_PART})) ?({_GROUP}) ?AS (.*)",
        r"CREATE VIEW \1 AS WITH RECURSIVE \2 \3 AS (\4) SELECT * FROM \2",
    ),
)
_CREATE = re.compile(
    rf"(?:CREATE|ALTER|REPLACE) (?P<modifiers>.{{0,200}}?)\b(?P<kind>TABLE|VIEW) (?:IF NOT EXISTS )?"
    rf"(?P<name>{_NAME}) ?(?P<columns>{_GROUP})?(?:[^()]|{_GROUP})*?"
    r"(?:\bAS ?(?P<query>[( ]*(?:SELECT|WITH|VALUES|FROM|TABLE)\b.*)"
    rf"|\b(?:CLONE|COPY) (?!GRANTS\b)(?P<clone>{_NAME}).*)",
    re.IGNORECASE,
)
_COLUMN = re.compile(rf" ?({_PART})(?:[^(),]|{_GROUP})*+,?")
_FEEDS = re.compile(rf"[^()]*? TO ({_NAME})", re.IGNORECASE)
_NOT_COLUMNS = frozenset({"CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK"})
_AFTER_QUERY = re.compile(r" WITH (?:NO )?(?:DATA|SCHEMA BINDING)\b.*| DISTRIBUTED (?:BY|RANDOMLY).*", re.I)
_CALLED = re.compile(r'(?<![."`])(?<!INTO )(?<!TABLE )(?<!VIEW )(?<!AS )(?<!::)\b(\w+)(?= ?\()', re.I)


def readable(text: str, dialect: str) -> str:
    """Without the forms that sqlglot would accept and get wrong."""
    upper = text.upper()
    if dialect in TSQL:
        needed = any(sign in upper for sign in _SIGNS_IN_TSQL)
        return _applied(_MISREAD_IN_TSQL, text) if needed else text
    if "REFRESH USING" in upper or " ONCE " in upper:
        text = _applied(_MISREAD_PIPELINES, text)
    if dialect in ("snowflake", "duckdb", "clickhouse", "") and '"' in text:
        text = _STAR_PATTERN.sub(_as_exclusion, text)
    if dialect in MYSQL:
        text = _applied(_MISREAD_IN_MYSQL, text)
    if dialect == "postgres" and "DATE_" in upper:
        text = _applied(_MISREAD_IN_POSTGRES, text)
    needed = dialect not in _KNOWS_UNITS and ("DATE" in upper or "TIMESTAMP" in upper)
    return _applied(_MISREAD_UNITS, text) if needed else text


def plainer(text: str) -> str:
    """Without the options that make no difference to lineage."""
    text = _applied(_REFUSED, text)
    if not (create := _CREATE.fullmatch(text)):
        return text
    temporary = (
        "TEMPORARY " if re.search(r"\b(?:TEMP|TEMPORARY|VOLATILE)\b", create["modifiers"], re.I) else ""
    )
    items = _COLUMN.findall(create["columns"][1:-1]) if create["columns"] else []
    columns = ", ".join(item for item in items if item.upper() not in _NOT_COLUMNS)
    query = _AFTER_QUERY.sub("", create["query"]) if create["query"] else f"SELECT * FROM {create['clone']}"
    if fed := _FEEDS.match(text, create.end("name"), max(create.start("query"), 0)):
        return f"CREATE MATERIALIZED VIEW {create['name']} TO {fed[1]} AS {query}"
    return f"CREATE {temporary}VIEW {create['name']} {columns and f'({columns})'} AS {query}"


def with_unknown_functions(text: str, dialect: str) -> str:
    """With each function renamed, so that sqlglot does not hold it to a number of arguments."""
    known = function_names(dialect)
    return _CALLED.sub(lambda call: CALL + call[1] if call[1].upper() in known else call[1], text)


def _as_exclusion(star: re.Match[str]) -> str:
    operator, pattern = star[2].upper(), star[3].replace('""', '"')
    wild = {"*": ".*", "?": "."} if operator == "GLOB" else {"%": ".*", "_": "."}
    if operator != "SIMILAR TO":
        pattern = "".join(wild.get(sign) or re.escape(sign[-1]) for sign in re.findall(r"\\?.", pattern))
    whole = f"{'!' * bool(star[1])}{'(?i)' * (operator == 'ILIKE')}^(?:{pattern})$"
    return f"* EXCEPT ({PATTERN}{whole.encode(errors='replace').hex()})"


def _applied(rules: tuple[tuple[re.Pattern[str], str], ...], text: str) -> str:
    for pattern, replacement in rules:
        text = pattern.sub(replacement, text)
    return text

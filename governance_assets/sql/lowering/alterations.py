"""The forms of ALTER and RENAME that move data, reworded as the few that the grammar knows."""

from governance_assets.sql.lowering.recovery import name_at
from governance_assets.sql.tokens import Token, comma_separated, first_of, is_name, keywords, tag_at, unquoted

_KINDS = ("TABLE", "VIEW", "OBJECT", "DICTIONARY")


def renamings(tokens: list[Token]) -> list[list[Token]]:
    """`RENAME [TABLE] a TO b, c TO d`, one table at a time."""
    start = 1 + (tag_at(tokens, 1) in _KINDS and tag_at(tokens, 2) != "TO")
    start += (tag_at(tokens, start) == "::") + 2 * (tag_at(tokens, start) == "IF")
    found = []
    for item in comma_separated(tokens[start : first_of(tokens, ("ON",))]):
        parts, end = name_at(item, 0, "")
        if parts and tag_at(item, end) in ("TO", "AS"):
            found.append(_renamed(item[:end], item[end + 1 :]))
    return found


def plain_alter(tokens: list[Token], dialect: str) -> list[Token]:
    """A statement with the same effect on lineage, or nothing."""
    start = first_of(tokens[:4], ("TABLE", "VIEW")) + 1
    start += 2 * (tag_at(tokens, start) == "IF")
    start += tag_at(tokens, start) == "ONLY"
    parts, end = name_at(tokens, start, dialect)
    table, action = tokens[start:end], tokens[end + 3 * (tag_at(tokens, end + 1) == "CLUSTER") :]
    if not parts or len(action) < 3 or first_of(tokens[:4], ("TABLE", "VIEW")) >= 4:
        return []
    verb, second = action[0].tag, action[1].tag
    if verb == "RENAME" and second in ("TO", "AS") and len(comma_separated(action)) == 1:
        return _renamed(table, action[2:])
    if verb == "RENAME" and len(action) == 4 and action[2].tag == "TO" and second != "COLUMN":
        return _renamed_column(table, action[1], action[3])
    if verb == "CHANGE" and dialect != "databricks" and len(names := action[1 + (second == "COLUMN") :]) > 2:
        old, new = names[:2]
        is_new = is_name(new) and unquoted(old).lower() != unquoted(new).lower()
        return _renamed_column(table, old, new) if is_new and new.tag not in ("TYPE", "COMMENT") else []
    if (verb, second) == ("SWAP", "WITH"):
        return [*keywords("ALTER TABLE"), *table, *action]
    if (verb, second) == ("SET", "SCHEMA"):
        return _renamed(table, [action[2], *keywords("."), table[-1]])
    if (verb, second) == ("MODIFY", "QUERY"):
        return [*keywords("CREATE VIEW"), *table, *keywords("AS"), *action[2:]]
    if verb == "UPDATE" and dialect == "clickhouse":
        return [action[0], *table, *keywords("SET"), *action[1:]]
    return _moved_partition(table, action, dialect) if second in ("PARTITION", "PART") else []


def _moved_partition(table: list[Token], action: list[Token], dialect: str) -> list[Token]:
    verb, other = action[0].tag, first_of(action, ("FROM", "TABLE")) + 1
    if verb == "ATTACH" and dialect != "clickhouse":
        return _copied(action[2 : first_of(action, ("FOR", "DEFAULT"))], table)
    if other >= len(action) or verb not in ("ATTACH", "REPLACE", "MOVE"):
        return []
    return _copied(table, action[other:]) if verb == "MOVE" else _copied(action[other:], table)


def _copied(source: list[Token], target: list[Token]) -> list[Token]:
    return [*keywords("INSERT INTO"), *target, *keywords("BY NAME SELECT * FROM"), *source]


def _renamed(old: list[Token], new: list[Token]) -> list[Token]:
    return [*keywords("ALTER TABLE"), *old, *keywords("RENAME TO"), *new]


def _renamed_column(table: list[Token], old: Token, new: Token) -> list[Token]:
    return [*keywords("ALTER TABLE"), *table, *keywords("RENAME COLUMN"), old, *keywords("TO"), new]


def by_sp_rename(arguments: list[Token]) -> list[Token] | None:
    """Empty where it renames no table or column. None where the names are not known."""
    given = {}
    for usual, item in zip(("@OBJNAME", "@NEWNAME", "@OBJTYPE"), comma_separated(arguments), strict=False):
        is_named = tag_at(item, 1) == "="
        given[item[0].text.upper() if is_named else usual] = item[2 * is_named :]
    old, new, kind = given.get("@OBJNAME"), given.get("@NEWNAME"), tag_at(given.get("@OBJTYPE", []), 0)
    if kind not in ("", "OBJECT", "COLUMN"):
        return []
    if not old or not new or any(name[-1].kind not in ("word", "quoted") for name in (old, new)):
        return None
    return _renamed_column(old[:-2], old[-1], new[-1]) if kind == "COLUMN" else _renamed(old, new[-1:])

"""One node or edge of the generic format, as a record. Nothing passes that a graph server would refuse."""

import json
from datetime import datetime
from typing import Any

from governance_assets.errors import did_you_mean
from governance_assets.graph.facts import IDENTIFIER, node_uid
from governance_assets.graph.schema import CORE_EDGE_TYPES, CORE_LABELS
from governance_assets.graph.watermark import WATERMARK_LABEL
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.events.json_access import Invalid, moment, storable, text
from governance_assets.ingest.store.connector_output import Record
from governance_assets.sql.names import ColumnName, TableName

_NODE_KEYS = ("label", "key", "uid", "name", "description", "properties", "annotation", "removed")
_EDGE_KEYS = ("type", "from", "to", "key", "properties", "removed")
_CORE = {label.lower(): label for label in CORE_LABELS}
# Name resolution and the shipped specs rely on these.
_TYPES = {"name": str, "description": str, "position": int, "catalogued": bool}
_TYPE_NAMES = {str: "text", int: "a whole number", bool: "true or false"}
MAX_KEY, MAX_PROPERTIES = 1_000, 1_000_000


def is_element(value: Any) -> bool:
    return isinstance(value, dict) and (
        {"type", "from", "to"} <= value.keys() or ("label" in value and ("key" in value or "uid" in value))
    )


def has_only_known_keys(value: dict[str, Any]) -> bool:
    return value.keys() <= {*_NODE_KEYS, *_EDGE_KEYS}


def element(value: Any, at: datetime | None, options: Options) -> Record:
    """Raises `Invalid`."""
    if not isinstance(value, dict):
        raise Invalid("a node or an edge must be a JSON object")
    is_edge = "from" in value or "to" in value
    if not is_edge and "label" not in value:
        raise Invalid("a node needs a `label` and a `key`, and an edge needs a `type`, a `from` and a `to`")
    known = _EDGE_KEYS if is_edge else _NODE_KEYS
    for key in value:
        if key not in known:
            hint = did_you_mean(key[:40], known) or " Put it under `properties`."
            raise Invalid(f"unknown key {key[:40]!r}.{hint}")
    record = Record(at)
    record.removes = _flag(value, "removed")
    (_edge if is_edge else _node)(value, record, options)
    return record


def _node(value: dict[str, Any], record: Record, options: Options) -> None:
    label, uid, name = _identity(value, options)
    properties = _properties(value, "properties") | _values(
        {k: value.get(k) for k in ("name", "description")}
    )
    for key in {"name", "description"} & properties.keys():
        properties[key] = str(properties[key]) if type(properties[key]) is int else properties[key]
    for key, expected in _TYPES.items():
        checked = expected is str or label in ("Table", "Column")
        if checked and key in properties and type(properties[key]) is not expected:
            raise Invalid(f"the property `{key}` must be {_TYPE_NAMES[expected]}")
    if _flag(value, "annotation"):
        record.annotation(label, uid, **properties)
    else:
        record.node(label, uid, **{"name": name} | properties)


def _edge(value: dict[str, Any], record: Record, options: Options) -> None:
    key = _properties(value, "key")
    if any(isinstance(part, list | float) for part in key.values()):
        raise Invalid("the values under an edge's `key` must be text, whole numbers, booleans or times")
    source, target = (_end(value, side, record, options) for side in ("from", "to"))
    name = _word(text(value, "type"), "`type`")
    record.edge(
        source,
        name.upper() if name.upper() in CORE_EDGE_TYPES else name,
        target,
        key,
        **_properties(value, "properties"),
    )


def _end(edge: dict[str, Any], side: str, record: Record, options: Options) -> str:
    end = edge.get(side)
    if isinstance(end, str) and ":" in end:
        kind = end.partition(":")[0]
        return _identity({"label": kind, "uid": end}, options)[1]
    if not isinstance(end, dict):
        raise Invalid(f'`{side}` must be a uid, or an object such as {{"label": "Table", "key": "orders"}}')
    label, uid, name = _identity(end, options)
    if record.removes:
        return uid
    if label in ("Table", "Column"):
        return record.node(label, uid, name=name)
    return record.mention(label, uid, name)


def _identity(value: dict[str, Any], options: Options) -> tuple[str, str, str]:
    """A node's label, its uid, and the name that it has unless it is given another."""
    label = _word(text(value, "label"), "`label`")
    label = _CORE.get(label.lower(), label)
    uid, key = text(value, "uid"), text(value, "key")
    if uid and not uid.startswith(f"{label.lower()}:"):
        raise Invalid(f"the `uid` of a {label} must start with `{label.lower()}:`. Give a `key` instead")
    if not (key := uid.partition(":")[2] if uid else key) and uid != "person:":
        raise Invalid(f"the {label} has no `key`: give it text or a whole number")
    if len(key := key or "") > MAX_KEY:
        raise Invalid(f"a key is longer than {MAX_KEY:,} characters")
    if label not in ("Table", "Column", "asset"):
        return label, uid or node_uid(label, key), key
    name = TableName.from_uid(uid) if uid else TableName.parse(key, options.dialect or "")
    if len(name.keys) <= (label == "Column") or not all(name.parts):
        raise Invalid("the key of a Table is a name such as `sales.orders`, and of a Column `orders.total`")
    if label == "asset":
        return label, uid or node_uid(label, key), key
    context = (Options() if uid else options).context()
    if label == "Table":
        return label, context.qualify(name).uid, str(context.qualify(name))
    table = context.qualify(TableName(name.keys[:-1], name.parts[:-1]))
    column = ColumnName(table, name.keys[-1], name.parts[-1])
    return label, column.uid, column.name


def _word(name: Any, what: str) -> str:
    """These go into Cypher as text. Keys and values only ever travel as parameters."""
    if not isinstance(name, str) or not IDENTIFIER.fullmatch(name):
        raise Invalid(f"{what} must be letters, digits and underscores, and start with a letter")
    if name.lower() == WATERMARK_LABEL.lower():
        raise Invalid(f"the name `{name}` is reserved")
    return name


def _flag(value: dict[str, Any], key: str) -> bool:
    if not isinstance(value.get(key), bool | None):
        raise Invalid(f"`{key}` must be true or false")
    return bool(value.get(key))


def _properties(value: dict[str, Any], key: str) -> dict[str, Any]:
    given = {} if value.get(key) is None else value[key]
    if not isinstance(given, dict):
        raise Invalid(f"`{key}` must be an object")
    if len(json.dumps(given)) > MAX_PROPERTIES:
        raise Invalid(f"`{key}` is longer than {MAX_PROPERTIES:,} characters")
    if reserved := given.keys() & {"uid", "managed_by"}:
        raise Invalid(f"the property name `{min(reserved)}` is reserved")
    return _values(given)


def _values(given: dict[str, Any]) -> dict[str, Any]:
    return {
        _word(name, f"the property name {name[:40]!r}"): _value(v)
        for name, v in given.items()
        if v is not None
    }


def _value(value: Any) -> Any:
    match value:
        case str():
            if len(value) > MAX_PROPERTIES:
                raise Invalid(f"a value is longer than {MAX_PROPERTIES:,} characters")
            return storable(value)
        case int() if abs(value) >= 2**63:
            return str(value)
        case list() if not any(isinstance(item, list) for item in value):
            return [_value(item) for item in value]
        case {"$time": written} | {"$date": written}:
            if not (time := moment(written)):
                raise Invalid(
                    "`$date` and `$time` take ISO 8601, such as 2024-03-01 and 2024-03-01T09:30:00Z"
                )
            return time if "$time" in value else time.date()
        case dict() | list():
            return storable(json.dumps(value, sort_keys=True, ensure_ascii=False))
    return value

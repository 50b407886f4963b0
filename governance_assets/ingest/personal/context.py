"""Whose data a column holds, by the other words of its name, its table, its neighbours and its joins."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import cached_property

from governance_assets.ingest.personal.vocabulary import Match, Vocabulary
from governance_assets.ingest.personal.words import words_of

_KEYS = ("id", "key", "sk", "fk", "uuid", "uid", "ref", "no", "nr", "number")
_IDENTIFYING = frozenset(
    (
        "email",
        "phone",
        "first_name",
        "last_name",
        "birth_date",
        "national_id",
        "passport",
        "username",
        "gender",
    )
)
_ONLY_OF_PEOPLE = frozenset(("first_name", "last_name", "birth_date", "passport", "civil_status"))
_TRAITS = frozenset(
    ("civil_status", "nationality", "salary", "ethnicity", "religion", "driving_licence", "card")
)
_OF_ANIMALS_TOO = ("gender", "birth_date", "age", "health")
_SPECIES = frozenset(words_of("species breed"))
_ADDRESS = frozenset(("street", "postal_code", "city"))
_ADDRESS_WORDS = frozenset(("address", "addr", "location", "geo", "adresse", "direccion"))
_TOO_WEAK = ("owner", "beside_address", "faint")
_AFTER_INITIAL = ("name", "address", "addr", "city", "mobile", "gender", "dob")
"""As in `emp.ename`."""
_CUSTOMERS = frozenset(("customer", "client", "member", "buyer", "patient", "guest", "employee", "student"))
_VAGUE = (("value",), ("number",), ("address",), ("code",))
_SOFTWARE = frozenset(("oauth", "api", "http", "app", "email", "mail", "sql"))
_MACHINE = frozenset(("error", "log", "system", "queue", "status", "commit", "kafka", "outbox"))


class Owner(Enum):
    PERSON = "person"
    LINKED = "linked"
    """Something that belongs to a person, such as an order."""
    UNKNOWN = "unknown"
    THING = "thing"
    ORGANISATION = "organisation"


Whose = tuple[Owner, str | None]
"""With the sentence that says why."""


class TableContext:
    def __init__(
        self, vocabulary: Vocabulary, table: str, columns: Sequence[str], joined: Iterable[str] = ()
    ) -> None:
        """`joined` names the tables that this one has a key or a join with."""
        self.vocabulary, self._columns, self._joined = vocabulary, columns, sorted(joined)
        self.table = table.rpartition(".")[2]
        self.parents = {name[:end] for name in columns for end, letter in enumerate(name) if letter == "."}
        """The columns that have nested fields."""
        firsts = Counter(words[0] for name in columns if len(words := vocabulary.words(name)) > 1)
        self._prefixes = {
            word
            for word, count in firsts.items()
            if count >= max(3, 0.8 * len(columns))
            and len(word) <= 4
            and word not in vocabulary.owners
            and word not in vocabulary.signs
        }
        self.rows = self._rows_of(table)
        """What the table's rows are, by its name unless its columns say otherwise."""
        bare = self._groups.get((), {})
        if self.rows == Owner.ORGANISATION and (_ONLY_OF_PEOPLE & bare.keys() or "gender" in bare):
            self.rows = Owner.UNKNOWN
        self._is_aggregate = self._counts_people()

    def _counts_people(self) -> bool:
        known = self.vocabulary
        if self._key or any(_IDENTIFYING.intersection(group) - {"gender"} for group in self._groups.values()):
            return False
        by_columns = any(name.lower().rpartition("_")[2] in known.measures for name in self._columns)
        return by_columns or bool(known.aggregates.intersection(self._table_words(self.table)))

    def names_a_person(self, name: str) -> str | None:
        """Why a column such as `donor`, or `member` beside `member_email`, holds a person's name."""
        known = self.vocabulary
        words = tuple(word for word in known.words(name) if not word.isdigit())
        if not words or known.questions.intersection(words) or "name" in self._groups.get(words, {}):
            return None
        if words[-1] in known.named and not name.lower().endswith(f"{words[-1]}s"):
            return f'its name has "{words[-1]}", which suggests a person\'s name'
        group = self._groups.get(words, {})
        is_named = "first_name" in group or f"{name}_name".lower() in map(str.lower, self._columns)
        if known.owners.get(words[-1]) == "people" and not is_named:
            contact = group.get("email") or group.get("phone")
            return contact and f'"{words[-1]}" is a person, and it stands beside {contact}'
        return None

    def match(self, name: str) -> Match | None:
        """Leaves out a prefix that nearly all columns have, such as the `ca` of `ca_city`."""
        words = self.vocabulary.words(name)
        if words[-2:] == ("user", "name") and self._has_username(name):
            return Match(self.vocabulary.signs["name"], words[:-1], words[-1:], ())
        if len(words) == 1 and words[0][1:] in _AFTER_INITIAL and not self.vocabulary.match(words):
            is_prefix = "".join(self._table_words(self.table)).startswith(words[0][0])
            return self.vocabulary.match((words[0][1:],)) if is_prefix else None
        if words in _VAGUE:  # `cards.number` is read as `card number`, and `emails.address` is no street.
            noun = tuple(self._table_words(self.table)[-1:])
            whole = self.vocabulary.match(noun + words)
            if whole and not whole.before and whole.sign.needs in ("nothing", "contact"):
                return whole
        return self.vocabulary.match(words[1:] if words[1:] and words[0] in self._prefixes else words)

    def _has_username(self, name: str) -> bool:
        """Beside `user_username`, `user_name` is the name of the user."""
        return any(other != name and other.lower().endswith("username") for other in self._columns)

    def holds_it(self, match: Match) -> bool:
        """False for `email_verified` and `has_phone`, which only tell about the data."""
        known = self.vocabulary
        asks = known.questions.intersection(match.before)
        if match.sign.kind == "ip_address":
            asks -= {"opt", "optin", "optout", "unsubscribe"}
        if "flag" in match.sign.types:
            asks -= {"is", "has", "had", "do", "have"}
        elif match.before and match.before[0] in known.about_first and match.sign.category != "special":
            return False
        counts = match.before[-1:] in (("num",), ("number",), ("n",)) and match.sign.kind == "email"
        return not (asks or counts or known.about.intersection(match.after))

    def other_meaning(self, match: Match) -> str | None:
        """Why it is no person's, whatever stands beside it: a pet's birth date, a repository's full name."""
        known, sign = self.vocabulary, match.sign
        others = [word for word in (*match.before, *match.after) if not known.is_filler(word)]
        if any(known.owners.get(word) == "people" for word in others):
            return None
        subject = "".join((others or self._table_words(self.table))[-1:])
        if sign.kind in _OF_ANIMALS_TOO:
            has_species = not others and self.rows != Owner.PERSON and _SPECIES & self._whole_names
            if subject in known.animals or has_species:
                return "it is said of an animal"
        if sign.kind == "name" and sign.needs == "street" and subject in known.software:
            return f'it is said of "{subject}", which is no person'
        is_on_chain = match.words == ("address",) and known.blockchain & self._whole_names
        if is_on_chain and not self._beside(match, _ADDRESS) and not {"billing", "shipping"} & set(others):
            return "its table is of a blockchain, whose addresses are no streets"
        return None

    @cached_property
    def _whole_names(self) -> set[str]:
        return {"".join(words_of(name)) for name in self._columns}

    def whose(self, match: Match) -> Whose:
        if match.sign.needs == "own_table":
            return self._by_table() if self.rows == Owner.PERSON else (Owner.UNKNOWN, None)
        known = self.vocabulary
        if match.sign.needs == "message":
            words = self._table_words(self.table)
            if words and words[-1] in known.messages and not _MACHINE.intersection(words):
                return Owner.PERSON, f"the rows of {self.table} are messages"
            return Owner.UNKNOWN, None
        if self._is_aggregate and match.sign.needs not in ("nothing", "contact"):
            return Owner.THING, f"the rows of {self.table} are totals"
        others = [word for word in (*match.after, *match.before[::-1]) if not known.is_filler(word)]
        if match.sign.needs == "owner":
            return self._direct_owner(match, others)
        for word in others:
            if (owner := known.owners.get(word)) == "organisations":
                # The `company_email` of an employee is the employee's.
                if self.rows != Owner.PERSON or match.sign.kind not in ("email", "phone", "bank_account"):
                    return Owner.ORGANISATION, f'it is said of "{word}", which is no person'
            elif owner == "people":
                return Owner.PERSON, f'"{word}" is a person'
            elif owner == "roles" and word not in ("from", "to", "by") and self.rows != Owner.ORGANISATION:
                return Owner.PERSON, f'"{word}" points to a person'
        if self.rows in (Owner.PERSON, Owner.ORGANISATION):
            return self._by_table()
        if match.sign.category == "address" and {"address", "addr"}.intersection(match.before):
            return Owner.LINKED, "it is part of an address"
        kinds = _IDENTIFYING | _TRAITS if match.sign.needs == "trait" else _IDENTIFYING
        if beside := self._beside(match, kinds):
            return Owner.PERSON, f"it stands beside {beside}"
        if self._link:
            return Owner.LINKED, self._link
        if match.sign.category == "address" and (street := self._beside(match, frozenset({"street"}))):
            return Owner.LINKED, f"it stands beside {street}"
        return self.rows, None

    def in_address(self, match: Match) -> bool:
        return bool(_ADDRESS_WORDS.intersection(match.before) or self._beside(match, _ADDRESS))

    def _direct_owner(self, match: Match, others: list[str]) -> Whose:
        """`customer_name` is a person's, and `customer_segment_name` is not."""
        if match.sign.kind in ("name", "employer") and others[1:] and others[0] in ("address", "addr"):
            others = others[1:]
        owner = self.vocabulary.owners.get(others[0]) if others else None
        if owner == "people" and not _SOFTWARE.intersection(others[1:2]):
            return Owner.PERSON, f'"{others[0]}" is a person'
        if owner == "roles" and match.sign.kind in ("name", "employer"):
            if others[0] not in ("from", "to") or self._beside(match, _IDENTIFYING | _ADDRESS):
                return Owner.PERSON, f'"{others[0]}" points to a person'
        elif owner:
            return Owner.THING, f'it is said of "{others[0]}", which is no person'
        if not others and self.rows in (Owner.PERSON, Owner.THING, Owner.ORGANISATION):
            return self._by_table()
        is_addressee = match.sign.kind == "name" and self._link
        if beside := self._beside(match, _IDENTIFYING | {"street"} if is_addressee else _IDENTIFYING):
            return Owner.PERSON, f"it stands beside {beside}"
        if not others and match.sign.kind in ("age", "health") and self._key:
            return Owner.PERSON, self._link
        kinds = _TRAITS if match.sign.kind == "name" else _TRAITS | {"health"}
        if not others and (beside := self._beside(match, kinds) or self._partner(match)):
            return Owner.PERSON, f"it stands beside {beside}"
        return Owner.UNKNOWN, None

    def _partner(self, match: Match) -> str | None:
        """A name and an age say little alone, but together they are a person's."""
        other = {"name": "age", "age": "name"}.get(match.sign.kind)
        return next((name for name in self._columns if name.lower() == other), None)

    def _by_table(self) -> Whose:
        return self.rows, f"the rows of {self.table} are {'' if self.rows == Owner.PERSON else 'not '}people"

    def _beside(self, match: Match, kinds: frozenset[str]) -> str | None:
        """Another column of one of the kinds, whose name starts in the same way."""
        group = self._groups.get(self._start(match), {})
        return next((name for kind, name in group.items() if kind in kinds and kind != match.sign.kind), None)

    def _start(self, match: Match) -> tuple[str, ...]:
        """What tells `shipping_city` and `ciudad_envio` from a bare `city`."""
        known = self.vocabulary
        roles = (word for word in match.after if known.owners.get(word) == "roles")
        return tuple(word for word in (*match.before, *roles) if not known.is_filler(word))

    @cached_property
    def _groups(self) -> dict[tuple[str, ...], dict[str, str]]:
        groups: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        for name in sorted(self._columns):
            match = self.match(name)
            if match and self.holds_it(match) and match.sign.needs not in _TOO_WEAK:
                groups[self._start(match)].setdefault(match.sign.kind, name)
        return groups

    @cached_property
    def _key(self) -> str | None:
        """A column such as `customer_id` or `customer_name`."""
        for name in sorted(self._columns):
            words = self.vocabulary.words(name)
            pairs = (words[-2:], words[::-1]) if len(words) > 1 else ()
            if any(self.vocabulary.owners.get(pair[0]) == "people" and pair[1] in _KEYS for pair in pairs):
                return name
            if len(words) == 2 and words[0] in _CUSTOMERS and words[1] in ("name", "email"):
                return name
        return None

    @cached_property
    def _link(self) -> str | None:
        if self._key:
            return f"its table refers to a person, by {self._key}"
        for other in self._joined:
            if self._rows_of(other) == Owner.PERSON:
                return f"its table is joined with {other}, whose rows are people"
        return f"the rows of {self.table} belong to people" if self.rows == Owner.LINKED else None

    def _table_words(self, table: str) -> list[str]:
        return [
            word
            for word in self.vocabulary.words(table.rpartition(".")[2])
            if word not in self.vocabulary.table_fillers and not word.isdigit() and len(word) > 1
        ]

    def _rows_of(self, table: str) -> Owner:
        known = self.vocabulary
        words = self._table_words(table)
        owners = [known.owners.get(word) for word in words]
        # A table of addresses or of bank accounts is somebody's.
        held = known.match(known.words(table.rpartition(".")[2]))
        if held and not held.after and held.sign.kind in ("street", "bank_account", "card"):
            is_theirs = any(known.owners.get(word) == "organisations" for word in held.before)
            return Owner.ORGANISATION if is_theirs else Owner.LINKED
        if words and words[-1] in known.belongings:
            return Owner.LINKED
        if "client" in words and _SOFTWARE.intersection(words[: words.index("client")][-1:]):
            return Owner.ORGANISATION
        match owners:
            case [*_, "people"]:
                return Owner.PERSON
            case [*_, "organisations"]:
                return Owner.ORGANISATION
            case [*_, "things"]:
                return Owner.THING
        if "people" in owners or "roles" in owners:
            return Owner.LINKED
        return Owner.ORGANISATION if "organisations" in owners else Owner.UNKNOWN

import random
from pathlib import Path

import pytest

from governance_assets.errors import GovernanceError
from governance_assets.ingest import connectors
from governance_assets.ingest.connectors.connector import without_secrets
from governance_assets.ingest.connectors.registry import connector_named
from tests.fuzzing import damaged, fuzz, trial
from tests.ingest.connectors.outputs import read

TEMPLATES = Path(connectors.__file__).with_name("templates")
KINDS = {"queries": "query_log", "glossary": "glossary", "people": "people", "policies": "policies"}
WHOLE = [
    *((TEMPLATES / f"{name}.csv").read_text() for name in KINDS),
    '{"sql": "SELECT a FROM t", "time": "2024-03-14 10:00:00"}\n' * 2,
    "CREATE TABLE a (id int PRIMARY KEY, b int REFERENCES b (id));\nALTER TABLE a RENAME b TO c;\nUSE x;\n"
    "SET search_path = s;\nCOMMENT ON COLUMN a.c IS 'x';\nCREATE VIEW v (n) AS SELECT 1;\nDROP TABLE a;\n",
    "2024-03-14 10:00:00 UTC [7] a@b LOG:  statement: SET ROLE r; PREPARE p AS\n\tSELECT 1\n"
    "Mar 14 10:00:00 h postgres[7]: [2-1] STATEMENT:  EXECUTE p\n",
    "240314 10:00:00\t  8 Connect\ta@h on d using Socket\n\t\t  8 Query\tSELECT\n1\n",
    "# Time: 240314 10:00:00\n# User@Host: a[a] @ h []\n# Query_time: 1.0  Lock_time: 0\nSET"
    " timestamp=1;\nDO 1;\n" * 3,
]


@pytest.mark.parametrize("name", KINDS)
def test_each_template_loads_whole_as_its_kind(name):
    template = read(TEMPLATES / f"{name}.csv")
    assert (template.output.kind, template.rejects) == (KINDS[name], {})
    assert "Left out" not in template.notes


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "the file is empty"),
        ("height,width\n1,2\n", {}, "its kind is not clear. Its columns are `height`, `width`"),
        ("SELECT a FROM t,a1\nSELECT b FROM t,a2\n", {}, "add a header row"),
        ("user,role,time,body\na1,x,2024-03-14,SELECT a FROM t\n", {}, "`body` seems to hold SQL"),
        ("term\nA\n", {"kind": "glosary"}, "no kind of input `glosary`.*glossary"),
        ("term\nA\n", {"kind": "people"}, "cannot be read as people"),
        ("a\n1\n", {"columns": {"sqll": "a"}}, "a field `sqll`.*sql"),
    ],
)
def test_an_input_that_fits_no_kind_says_what_to_do(tmp_path, text, options, message):
    with pytest.raises(GovernanceError, match=message):
        read(tmp_path / "input.csv", text, **options)


NOISE = ["", *"\"'(),;\n\t[{.\\ 0"]


@fuzz
@pytest.mark.parametrize("whole", WHOLE, ids=range(len(WHOLE)))
def test_a_damaged_file_loads_in_part_or_is_refused_by_name(tmp_path, whole, seed):
    chance, loaded, refusals = random.Random(seed), 0, []
    for _ in range(25):
        try:
            with trial(text := damaged(whole, chance, NOISE)):
                result = read(tmp_path / "input", text)
            loaded += bool(result.rows or result.output.records)
        except GovernanceError as error:
            refusals.append(str(error))
    assert loaded
    assert all(refusal.startswith(str(tmp_path / "input")) for refusal in refusals)


@pytest.mark.parametrize(
    ("url", "label"),
    [
        ("postgresql://a1:p@ss/w@db:5432/shop?sslmode=require", "postgresql://a1@db:5432/shop"),
        ("mysql://db/shop?password=secret", "mysql://db/shop"),
        ("sqlite:///data/shop.db", "sqlite:///data/shop.db"),
    ],
)
def test_a_url_is_shown_without_its_secrets(url, label):
    assert without_secrets(url) == label


@pytest.mark.parametrize("kind", KINDS.values())
def test_the_manual_lists_every_header(kind):
    manual = (Path(__file__).parents[3] / "docs" / "inputs.md").read_text()
    for field, names in connector_named(kind).synonyms.items():
        assert f"| `{field}` | {', '.join(name for name in names if name != field)} |" in manual

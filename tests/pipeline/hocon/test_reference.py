import re

from governance_assets.pipeline.hocon.reference import reference, variants_reference
from tests.pipeline.hocon.example_models import STAGES, Spec


def test_a_block_is_a_table_of_its_keys():
    lines = reference(Spec, "A spec").splitlines()
    assert lines[:3] == ["## A spec", "", "A whole spec."]
    for row in [
        '| `description` | text | `""` |  |',
        "| `stages` | list of [stages](#stages) | `[]` |  |",
        "| `edges` | named [blocks](#edges) | `{}` |  |",
        "| `format` | `csv` or `parquet` | `csv` |  |",
        "| `k` | whole number or non-empty list of whole numbers (at least 2) or `auto` | `auto` |  |",
        "| `share` | number (more than 0, at most 1) | `0.5` |  |",
        "| `enabled` | true or false | `true` |  |",
        "| `from` | [block](#edgesfrom) | required |  |",
        "| `to` | [block](#edgesfrom) |  |  |",
        "| `label` | text | required | Its label. |",
    ]:
        assert row in lines


def test_each_nested_block_has_one_section():
    assert re.findall("^#.*", reference(Spec, "A spec"), re.MULTILINE) == [
        "## A spec",
        "### `edges`",
        "#### `edges.from`",
        "### `source`",
        "### `source` (form 2)",
    ]


def test_a_registry_lists_its_variants_with_their_examples():
    page = variants_reference(STAGES)
    assert page.startswith("## Stages\n")
    assert "| [`tfidf`](#tfidf) | Weighs words. |" in page
    assert "### `tfidf`\n\nWeighs words.\n\n```hocon\n{ type = tfidf, input = words }\n```\n" in page
    assert "| `input` | text or list of text | required | The columns to read, as a \\| b. |" in page
    assert "| `type` |" not in page

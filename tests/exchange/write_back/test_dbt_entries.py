"""Entries of every layout get a tag, and are as they were once it is taken back."""

import random

import pytest
import yaml

from governance_assets.exchange.write_back.dbt_entries import Place, update
from governance_assets.exchange.write_back.metadata import Metadata
from governance_assets.exchange.write_back.yaml_edits import edited, unshared
from governance_assets.graph.rules.written_back import META_KEY

LAYOUTS = {
    "comments": "# top\nc:  # list\n  # first\n  - name: a  # one\n\n  # second\n  - name: b\n"
    "    x: 1\n# end\n",
    "commented out": "c:\n  - &a\n    name: a\n    tests:\n      - one\n      # - two\n  - *a\n  - name: b\n"
    "    x: |\n      k\n     # deeper\n",
    "no indent": "c:\n- name: a\n  tags:\n  - own  # why\n- name: b\n  tags: own\n",
    "wide": "c:\n    -   name: a\n        config:\n            meta:\n                k: 1\n"
    "    -   name: b\n",
    "dash alone": "c:\n  -\n    # a - b\n    name: a\n  -\n    name: b\n",
    "brackets": "c: [{name: a}, {name: b, config: {tags: [own,], meta: {}}},\n  {name: c, tags: null}]\n",
    "empty": "c:\n  - name: a\n    tags: []\n    meta: {}\n  - name: b\n    config:  # none\n"
    "    description: ''\n",
    "blocks": "c:\n  - name: a\n    description: |\n      é 😀\n\n      # text\n\n  - name: b\n"
    "    x: |+\n      k\n\n",
    "folded": "c:\n  - name: a\n    x: >-\n      one\n      two\n  - name: b\n    x: one\n      two\n",
    "no last break": "c:\n  - name: a\n  - name: b",
    "quotes": "c:\n  - name: a\n    description: '{{ doc(\"a\") }}'\n  - name: b\n"
    "    description: Its own, old.\n",
    "shared column": "c:\n  - &a  # shared\n    name: a\n    x: |\n      k\n\n      l\n"
    "  - *a  # again\n  - <<: *a\n",
    "shared in brackets": "c:\n  - &a {name: a, tags: [own]}\n  - *a\nd: [*a]\n",
    "shared config": "c:\n  - name: a\n    config: &k\n      tags: [own]\n  - name: b\n    config: *k\n",
    "shared tags": "c:\n  - name: a\n    tags: &t [own]\n  - name: b\n    tags: *t\n",
    "shared list": "d: &l\n  - name: a\n  - name: b\nc: *l  # the same\n",
    "sharing list": "c: &l\n  - name: a\n  - name: b\nd: *l\n",
    "merged": "x: &x {config: {meta: {k: 1}}}\nc:\n  - <<: *x\n    name: a\n  - {<<: *x, name: b}\n",
}
PII = Metadata(tags={"tag:pii": "pii"})
ALL = Metadata(
    {"tag:x": "a: b, [c] #d"},
    {"tag:y": "yes"},
    {"term:t": "Term"},
    {"person:p": "p"},
    {},
    'It\'s "new":\n{{ x }}',
)


def written(text, wanted):
    """`wanted` has the metadata of each entry under `c`, by place."""
    values = unshared(yaml.safe_load(text))
    for place, entry in enumerate(values["c"]):
        update(
            entry, wanted.get(place, Metadata()), Place(may_be_flat=True), added=False, keep_description=False
        )
    return edited(text, values)


def tags(entry):
    given = [entry.get("tags") or [], (entry.get("config") or {}).get("tags", [])]
    return {tag for some in given for tag in ([some] if isinstance(some, str) else some)}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_entry_changes_and_the_text_comes_back(layout, newline):
    text = LAYOUTS[layout].replace("\n", newline)
    before = yaml.safe_load(text)
    for place in range(len(before["c"])):
        new = written(text, {place: PII})
        after = unshared(yaml.safe_load(new))
        assert tags(after["c"][place]) == tags(before["c"][place]) | {"pii"}
        after["c"][place] = before["c"][place]
        assert after == before
        assert new.count("\n") == new.count(newline)
        assert all(line.partition("#")[2].strip() in new for line in text.splitlines())
        assert written(new, {place: PII}) == new
        assert written(new, {}) == text


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_series_of_decisions_is_taken_back(layout):
    chance, text = random.Random(layout), LAYOUTS[layout]
    for _ in range(8):
        wanted = {place: chance.choice([PII, ALL, Metadata()]) for place in range(3)}
        text = written(text, wanted)
        assert written(text, wanted) == text
    assert yaml.safe_load(written(text, {})) == yaml.safe_load(LAYOUTS[layout])


def test_a_block_that_ends_the_file_keeps_its_value():
    new = written("c:\n  - name: a\n    x: >\n      one\n      two", {0: PII})
    assert "x: >-\n      one\n      two\n" in new


def test_lines_that_are_commented_out_stay_with_their_key():
    text = "c:\n  - name: a\n    tests:\n      - one\n\n      # - two\n"
    assert written(f"{text}  # b\n", {0: PII}).startswith(f"{text}    config:\n")


def test_what_people_wrote_stays_theirs():
    text = "c:\n  - name: a\n    tags: [PII]\n    meta: {owner: desk}\n"
    assert written(text, {0: PII}) == text
    [entry] = yaml.safe_load(new := written(text, {0: ALL}))["c"]
    assert (entry["meta"]["owner"], entry["meta"][META_KEY]["owners"]) == ("desk", ["p"])
    new = new.replace("It's", "Edited").replace("'yes']", "'yes', later]", 1)
    assert written(new, {0: ALL}) == new
    [entry] = yaml.safe_load(written(new, {}))["c"]
    assert entry.pop("description").startswith("Edited")
    assert entry == {"name": "a", "tags": ["PII", "later"], "meta": {"owner": "desk"}}

"""A tag that is followed only as far as it reaches gives what a run on the whole graph gives."""

import random

import pytest

from governance_assets.catalog.stewardship import tags
from governance_assets.pipeline import edit_propagation
from tests.catalog.propagation.stewarding import Steward

SCHEMA = """
CREATE TABLE d.a (x STRING, y STRING, s STRUCT<p STRING, q STRING>);
CREATE TABLE d.b (x STRING, z STRING);
CREATE VIEW d.c AS SELECT a.x || b.x AS x, md5(y) AS y, s.p, s FROM d.a AS a, d.b AS b;
CREATE VIEW d.e AS SELECT mask(x) AS x, y || p AS y FROM d.c;
CREATE VIEW d.f AS SELECT x FROM d.a, d.b;
CREATE VIEW d.g AS SELECT * FROM d.f;
CREATE VIEW d.h AS SELECT COUNT(z) AS n, MAX(z) AS z FROM d.b;
"""
NAMES = ["a.x", "a.y", "a.s", "a.s.p", "b.x", "b.z", "c.y", "f.x", "d.a", "d.b", "d.c", "d.f"]


@pytest.mark.slow
def test_random_edits_leave_nothing_for_a_whole_run(workshop, monkeypatch):
    workshop.ingest("schema.sql", SCHEMA, dialect="bigquery")
    steward, chance, own, seen = Steward(workshop), random.Random(22), [], set()
    steward(tags.tag, "h.n", "pii")
    steward(tags.tag, "h.n", "finance")
    monkeypatch.setattr(edit_propagation, "_of_whole_run", None)
    for step in range(16):
        if not step:
            own.append(("a.x", "pii"))
            steward(tags.tag, *own[0])
        elif own and chance.random() < 0.4:
            steward(tags.untag, *own.pop(chance.randrange(len(own))))
        elif (pair := (chance.choice(NAMES), chance.choice(["pii", "pii", "finance"]))) not in own:
            own.append(pair)
            steward(tags.tag, *pair)
        seen.update(" ".join(steward.tags().values()).split())
        assert steward.run() == 0, own
    assert seen >= {"pii*", "finance*", "pseudonymized*", "anonymized*", "possibly_sensitive*"}

from governance_assets.pipeline.check import check
from tests.workshop import RUNS, Workshop


def test_bad_cypher_is_an_error_and_an_absent_name_a_warning(tmp_path, graph):
    shop = Workshop(tmp_path, graph).open_shop()
    shop.write("tally", RUNS)
    shop.write("syntax", '\n# A note\nretrieve.queries.a.cypher = "MATCH (t:Table RETURN t"')
    shop.write("names", 'retrieve.queries.a.cypher = "MATCH (t:Tabel)<-[:READ]-(:Tally) RETURN t.uid AS uid"')
    found = check(shop.project, ["tally", "syntax", "names"], graph.home)
    assert {name: [error.line for error in errors] for name, errors in found.errors.items()} == {
        "tally": [],
        "syntax": [2],
        "names": [],
    }
    assert [warning.message.partition(" If")[0] for warning in found.warnings["names"]] == [
        "the graph has no label or edge type `READ`. Did you mean `READS`?",
        "the graph has no label or edge type `Tabel`. Did you mean `Table`?",
    ]
    assert not found.warnings["tally"]

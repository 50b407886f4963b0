import csv
import json
import re

from governance_assets.sql.explain import explain

# Their compiled SQL does not read what their Jinja names.
UNLIKE_THEIR_GRAPH = {"int_stripe__date_spine", "stg_stripe__subscription_tmp", "stg_stripe__price_plan_tmp"}


def test_stack_exchange_queries_are_linked_to_their_tables(shared_data):
    folder = shared_data / "stackexchange"
    definitions = re.findall(
        r"CREATE TABLE (\w+) \((.*?)\n\);", (folder / "schema.sql").read_text(), re.DOTALL
    )
    schema = {name: re.findall(r"\[(\w+)\]", body) for name, body in definitions}
    queries = []
    for path in folder.glob("queries_*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            queries += [row["query_text"] for row in csv.DictReader(file)]
    answers = [explain(sql, "tsql", schema) for sql in queries]

    assert len(answers) == 857
    assert sum(bool(answer["reads"]) for answer in answers) >= 845
    assert {table for answer in answers for table in answer["reads"]} <= set(schema)
    for sql, answer in zip(queries, answers, strict=True):
        if answer["status"] == "partial":
            code = re.sub(r"--.*|/\*(?s:.*?)(?:\*/|\Z)", "", sql)
            code = re.sub(r"(?is)^.*?(?=\bFROM\b)", "", code)  # A column is called Tags too.
            named = {name for name in schema if re.search(rf"(?i)(FROM|JOIN|,)[\s(]+{name}\b(?!\.)", code)}
            assert set(answer["reads"]) == named, sql


def test_stripes_compiled_sql_gives_dbts_own_graph(shared_data):
    manifest = json.loads((shared_data / "dbt/fivetran_stripe/manifest.json").read_bytes())
    nodes = manifest["nodes"] | manifest["sources"]

    def parents(node):
        for parent in map(nodes.get, node["depends_on"]["nodes"]):
            if parent["config"].get("materialized") == "ephemeral":
                yield from parents(parent)
            else:
                yield parent["relation_name"].replace('"', "")

    models = [node for node in nodes.values() if node["resource_type"] == "model"]
    answers = {model["name"]: explain(model["compiled_code"], "postgres") for model in models}
    assert len(models) == 69
    # With no schema, a `*` over a table, and bare columns of a join, cannot be followed.
    unclear = {name: answer["status"] for name, answer in answers.items() if answer["status"] != "whole"}
    assert unclear == {"int_stripe__account_partitions": "partial", "int_stripe__account_daily": "partial"}
    differing = {m["name"] for m in models if set(answers[m["name"]]["reads"]) != set(parents(m))}
    assert differing == UNLIKE_THEIR_GRAPH

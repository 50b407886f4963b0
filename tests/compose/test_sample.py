"""Composed specs run on the sample, and are held against its files and plain Cypher."""

import csv
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from sklearn.metrics import homogeneity_score

from governance_assets.compose.commands import open_composer
from governance_assets.errors import GovernanceError
from governance_assets.pipeline.check import check
from governance_assets.pipeline.phases import SpecRun
from governance_assets.pipeline.project import shipped_specs
from tests.compose.composing import REQUESTS, steps, write
from tests.workshop import days_ago

PAGE = (Path(__file__).parents[2] / "docs" / "compose.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"```\w+\n# ([\w/]+\.\w+)\n(.*?)```", PAGE, re.DOTALL))
UNSHIPPED = {
    "personal_groups": EXAMPLES["personal_groups.rq"],
    "widths": 'PRODUCE ?t, ?w WHERE (?t a Table), (?t hasWidth ?w), (?t inSchema "hr"), (?t holds salary)',
    "table_rules": """PRODUCE ?rule, ?confidence
        WHERE (?q a Query), (?q usedWith "orders"), (?q withinDays 60), (?rule a AssociationRule),
              (?rule foundIn ?q), (?rule basedOn Tables), (?rule hasConfidence ?confidence)""",
    "busy_terms": """PRODUCE ?term, ?g
        WHERE (?term a Term), (?term usedByOrganization Corporate), (?term inGroup ?g),
              (?g basedOn Activity), (?g foundBy GaussianMixture), (?g oneOf 2)""",
}


def agreement(table, column, truth):
    """1 if no group mixes the planted ones, and 0 if the groups say nothing of them."""
    rows = [(truth(name), group) for name, group in table.select(column, "group").rows() if truth(name)]
    return homogeneity_score(*zip(*rows, strict=True))


def area(table):
    return None if table.startswith("analytics") else table.partition(".")[0]


@pytest.mark.slow
def test_requests_materialise_with_the_right_results(sample_workshop):
    workshop, sample = sample_workshop, sample_workshop.graph.home.path / "sample"
    sheets = {
        name: list(csv.DictReader((sample / f"{name}.csv").read_text(encoding="utf-8").splitlines()))
        for name in ("glossary", "people")
    }
    shutil.copy(shipped_specs() / "table_clusters.conf", workshop.specs)
    workshop.write("components/widths.conf", EXAMPLES["components/widths.conf"])
    composer = open_composer(workshop.specs, "")
    flows = [
        write(composer, workshop.specs / f"{name}.conf", request).flow
        for name, request in (REQUESTS | UNSHIPPED).items()
    ]
    assert len({tuple(step.component.name for step in flow.steps) for flow in flows}) == len(flows) >= 12
    with pytest.raises(
        GovernanceError, match=r"line 4: the graph has no Role `sails analyst`. Did you mean `sales"
    ):
        steps(
            composer,
            REQUESTS["frequent_joins_for_role"].replace("PRODUCE", "\nPRODUCE").replace("sales", "sails"),
        )
    workshop.write("hr_columns.conf", EXAMPLES["hr_columns.conf"])
    workshop.write("with_runs", f'request = """{REQUESTS["tables_by_use"]}, (?table hasRuns ?runs) """')
    project = workshop.project
    assert not any(check(project, project.named(()), workshop.graph.home).errors.values())
    assert project.upstream["runs_by_cluster"] == ("table_clusters",)
    assert project.upstream["with_runs"] == ("tables_by_use",)
    results = {}
    for name in project.specs:
        run = SpecRun(project, name, days_ago(0), workshop.graph, workshop.tables)
        workshop.tables.save(name, days_ago(0), "retrieve", retrieved := run.retrieve())
        workshop.tables.save(name, days_ago(0), "train", trained := run.train(retrieved))
        workshop.tables.save(name, days_ago(0), "persist", run.persist(trained, "test"))
        results[name] = trained.tables["result"]

    def pairs(name, *columns):
        return set(results[name].select(columns).rows())

    assert agreement(results["tables_by_use"], "table_name", area) > 0.9
    assert results["tables_by_use"]["group"].n_unique() <= 12
    assert agreement(results["tables_by_use_and_meaning"], "table_name", area) > 0.75
    in_graph = workshop.rows(
        "MATCH (t:Table)-[:IN_TABLES_BY_USE]->(g:TablesByUseGroup) RETURN t.name, g.name"
    )
    assert (
        in_graph
        == pairs("tables_by_use", "table_name", "group_name")
        >= pairs("with_runs", "table_name", "group_name")
        != set()
    )

    terms, parents = defaultdict(set), {row["term"]: row["parent"] for row in sheets["glossary"]}
    for row in sheets["glossary"]:
        for asset in filter(None, row["assigned_to"].split(";")):
            terms[".".join(asset.split(".")[:2])].add(row["term"])
    groups = dict(pairs("tables_by_meaning", "table_name", "group"))
    assert groups.keys() == terms.keys()
    sharing = defaultdict(list)
    for one, other in ((one, other) for one in groups for other in groups if one < other):
        sharing[groups[one] == groups[other]].append(bool(terms[one] & terms[other]))
    assert sum(sharing[True]) / len(sharing[True]) > 5 * sum(sharing[False]) / len(sharing[False])

    def is_personal(term):
        return term == "Personal Data" or bool(term and is_personal(parents[term]))

    personal = {table for table, own in terms.items() if any(map(is_personal, own))}
    usage = workshop.rows(
        "MATCH (p:Person)-[i:ISSUED]->(:Query)-[:READS|WRITES]->(t:Table) WHERE i.runs > i.failed "
        "WITH DISTINCT t, p, i RETURN t.name, sum(i.runs - i.failed), "
        "count(DISTINCT CASE WHEN p.name STARTS WITH 'etl_' THEN null ELSE p.uid END)"
    )
    assert pairs("personal_data_in_use", "table_name", "runs", "people") == {
        row for row in usage if row[0] in personal
    }
    assert set(results["personal_groups"]["table_name"]) == personal
    runs = {name: count for name, count, _ in usage}
    clusters = workshop.rows("MATCH (t:Table)-[:IN_CLUSTER]->(c) RETURN t.name, c.name")
    assert pairs("runs_by_cluster", "table_name", "cluster_name", "runs") == {
        (*row, runs.get(row[0], 0)) for row in clusters
    }

    teams = {
        row["user"]: row["organization"]
        for row in sheets["people"]
        if row["parent_organization"] == "Commercial"
    }
    assert set(results["people_by_use"]["person_name"]) == teams.keys()
    assert agreement(results["people_by_use"], "person_name", teams.get) == 1

    made = workshop.rows(
        "MATCH (:Role {name: 'sales analyst'})<-[:MEMBER_OF]-()-[i:ISSUED]->(q) WHERE i.runs > i.failed "
        "UNWIND q.labels AS label RETURN DISTINCT q.uid, label"
    )
    joins = Counter(label.removeprefix("join:") for _, label in made if re.match("join:.*=", label))
    singles = {
        items[0]: n
        for items, n in results["frequent_joins_for_role"].select("joins", "count").rows()
        if len(items) == 1
    }
    assert singles == {join: n for join, n in joins.items() if n >= 2} != {}

    topics = dict(pairs("topics_of_queries", "query", "topic"))
    of_staff = workshop.rows(
        "MATCH ()-[i:ISSUED]->(q:Query)-[:READS]->(t:Table) "
        "WHERE t.name STARTS WITH 'hr.' AND i.runs > i.failed RETURN DISTINCT q.uid"
    )
    topic, n = Counter(topics[query] for (query,) in of_staff).most_common(1)[0]
    assert n > 0.7 * len(of_staff)
    assert "hr" in results["topics_of_queries"].filter(topic=topic)["words"][0]

    [(width,)] = workshop.rows("MATCH (c:Column)-[:PART_OF]->(:Table {name: 'hr.salaries'}) RETURN count(c)")
    assert pairs("widths", "t_name", "w") == {("hr.salaries", width)}
    assert {name.partition(".")[0] for name in results["hr_columns"]["column_name"]} == {"hr"}
    assert results["busy_terms"]["g"].n_unique() == 2
    assert results["table_rules"]["confidence"].min() >= 0.8
    assert any(rule.endswith("=> sales.orders") for rule in results["table_rules"]["rule"])

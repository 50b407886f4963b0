import pytest

from governance_assets.compose.project import load_project
from governance_assets.errors import GovernanceError
from governance_assets.pipeline.dependencies import names_used
from governance_assets.pipeline.project import shipped_specs
from tests.workshop import RUNS


def spec(reads, persists=None, more=""):
    nodes = f"persist.graph.nodes = [{{ label = {persists}, key = name }}]" if persists else ""
    return f'retrieve.queries.a.cypher = "MATCH (n:{reads}) RETURN n.name AS name"\n{nodes}\n{more}'


def test_the_shipped_specs_load():
    project = load_project(shipped_specs())
    assert not project.broken
    assert project.specs.keys() >= {
        "table_clusters",
        "query_patterns",
        "term_clusters",
        "query_topics",
        "user_segments",
    }


def test_dependencies_follow_from_what_is_read_and_persisted(workshop):
    workshop.write("a_last", spec("Middle"))
    workshop.write("b_middle", spec("First", "Middle"))
    workshop.write("c_first", spec("Table", "First"))
    workshop.write("tags", spec("Table", "Tag"))
    workshop.write("reads_tags", spec("Tag"))
    workshop.write("overridden", spec("Middle", more="depends_on = tags"))
    workshop.write("by_table", "retrieve.queries.a.spec = c_first")
    project = workshop.project
    assert {name: needs for name, needs in project.upstream.items() if needs} == {
        "a_last": ("b_middle",),
        "b_middle": ("c_first",),
        "overridden": ("tags",),
        "by_table": ("c_first",),
    }
    assert project.with_upstream(["a_last"]) == ["c_first", "b_middle", "a_last"]


def test_a_cycle_names_its_specs_and_spares_the_others(workshop):
    workshop.write("hen", spec("Egg", "Hen"))
    workshop.write("egg", spec("Hen", "Egg"))
    workshop.write("tally", RUNS)
    [problem] = workshop.problems("hen")
    assert problem.startswith("hen.conf:1: ")
    assert "egg -> hen -> egg" in problem or "hen -> egg -> hen" in problem
    assert list(workshop.project.specs) == ["tally"]


def test_a_broken_spec_has_all_its_problems_and_spares_the_others(workshop):
    workshop.write("tally", RUNS)
    workshop.write("unclosed", "retrieve {\n  queries.a.cypher = x\n")
    workshop.write(
        "typos",
        """
        retrieve.queries.a.cypher = "RETURN 1 AS n"
        train.model { type = kmean }
        shedule.cron = "@daily"
        """,
    )
    assert list(workshop.project.specs) == ["tally"]
    assert workshop.problems("unclosed")[0].startswith("unclosed.conf:")
    model, schedule = workshop.problems("typos")
    assert model.startswith(
        "typos.conf:2: train.model.type: there is no model `kmean`. Did you mean `kmeans`"
    )
    assert schedule.startswith("typos.conf:3: shedule: unknown key. Did you mean `schedule`")


def test_what_needs_a_broken_spec_is_blocked_and_names_it(workshop):
    workshop.write("first", spec("Table", "First", more="window = soon"))
    workshop.write("by_label", spec("First", "Second"))
    workshop.write("by_key", spec("Table", more="depends_on = first"))
    workshop.write("by_table", "retrieve.queries.a.spec = by_label")
    workshop.write("hen", spec("Egg", "Hen"))
    workshop.write("egg", spec("Hen", "Egg"))
    workshop.write("omelette", spec("Egg"))
    workshop.write("lost", spec("Table", "Lost", more="depends_on = nothing"))
    workshop.write("finder", spec("Lost"))
    workshop.write("visits", "quality { zone = raw, requirements = 3 }")
    workshop.write(
        "assessed",
        "quality { dataset.stored = visits, zone = raw, requirements = [{ type = balance, column = a }] }",
    )
    workshop.write("tally", RUNS)
    project = workshop.project
    assert project.blocked == {
        "by_label": ("first",),
        "by_key": ("first",),
        "by_table": ("by_label",),
        "omelette": ("egg",),
        "finder": ("lost",),
        "assessed": ("visits",),
    }
    assert (list(project.specs), project.quality) == (["tally"], {})
    assert workshop.problems("by_table") == [
        "by_table.conf:1: retrieve.queries.a.spec: it is blocked, since it needs `by_label`, "
        "which needs `first`, which is broken. Fix that spec first."
    ]


def test_the_journal_tells_what_a_file_that_no_longer_parses_persisted(shop):
    shop.write("tally", RUNS)
    shop.write("reader", spec("Tally"))
    shop.write("other", spec("Table"))
    shop.phases("tally")
    shop.write("tally", RUNS + "train {")
    assert (shop.project.blocked, list(shop.project.specs)) == ({"reader": ("tally",)}, ["other"])


@pytest.mark.parametrize(
    ("base", "includer", "broken"),
    [
        (RUNS + "window = soon", "window = 3", {"base"}),
        (RUNS + "window = soon", "", {"base", "top"}),
        (RUNS + "train.before = [{ type = tfidff }]", "train.before = []", {"base"}),
        ("window = 3", RUNS + "depends_on = base", {"base", "top"}),
        # These are shared parts, which their includer completes.
        ("window = 3", RUNS, set()),
        (RUNS + "window = ${vars.days}", "vars.days = 3", set()),
        ('retrieve.queries.a.cypher = "RETURN $n AS n"', "retrieve.parameters.n = 1", set()),
        ('retrieve.queries.a { cypher = "RETURN 1 AS n", auxiliary = true }', RUNS, set()),
    ],
)
def test_a_broken_spec_that_another_includes_is_reported(workshop, base, includer, broken):
    workshop.write("base", base)
    workshop.write("top", f'include "base.conf"\n{includer}')
    assert workshop.project.broken.keys() == broken


def test_an_included_file_that_has_run_is_a_spec_whatever_it_lacks(shop):
    shop.write("base", RUNS)
    shop.write("top", 'include "base.conf"\nvars.days = 3')
    shop.phases("base")
    shop.write("base", RUNS + "window = ${vars.days}")
    assert list(shop.project.broken) == ["base"]


def test_shipped_specs_that_read_what_is_inherited_need_the_propagation():
    project = load_project(shipped_specs())
    inherited = project.specs["tag_propagation"].spec.persist.graph.names - {"Tag"}
    readers = {
        name
        for name, file in project.specs.items()
        if any(keys[0] != "persist" and used in inherited for keys, used in names_used(file.spec))
    }
    assert readers >= {"suggested_tags", "table_experts"}
    assert [name for name in readers if "tag_propagation" not in project.with_upstream([name])] == []


def test_the_version_moves_with_values_and_scripts_alone(workshop):
    def version(shared, script="def f(table):\n    return table\n"):
        workshop.write("shared", shared)
        workshop.write("f.py", script)
        workshop.write(
            "one",
            """
            include "shared.conf"
            retrieve.queries.a { cypher = ${vars.query}, script = "f.py:f" }
            """,
        )
        assert not workshop.project.broken
        return workshop.project.specs["one"].version

    first = version('vars.query = "RETURN 1 AS n"')
    assert version('# A note\nvars { unused = 2, query : "RETURN 1 AS n" }') == first
    assert version('vars.query = "RETURN 2 AS n"') != first
    assert version('vars.query = "RETURN 1 AS n"', "def f(table):\n    return table.head()\n") != first


def test_a_spec_is_named_by_stem_or_file(workshop):
    path = workshop.write("tally", RUNS)
    assert workshop.project.named(["tally", str(path)]) == ["tally"]
    with pytest.raises(GovernanceError, match="Did you mean `tally`"):
        workshop.project.named(["taly"])

"""Planning needs no graph."""

import shutil
from dataclasses import replace

import pytest

from governance_assets.admin.scaffold import start_project
from governance_assets.compose.commands import open_composer, save_spec
from governance_assets.compose.graph_names import GraphNames
from governance_assets.compose.project import load_project
from governance_assets.errors import GovernanceError
from governance_assets.pipeline.hocon.document import read_hocon
from governance_assets.pipeline.project import shipped_specs
from governance_assets.pipeline.promotion import quality_named
from tests.compose.composing import REQUESTS, planned, steps, write

GROUPS = "PRODUCE ?t, ?g WHERE (?t a Table), (?t inGroup ?g)"


@pytest.fixture(autouse=True)
def _no_graph(tmp_path, monkeypatch):
    monkeypatch.setenv("GOVERNANCE_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="module")
def composer(tmp_path_factory):
    return replace(open_composer(tmp_path_factory.mktemp("specs"), "new"), known=GraphNames())


def component_file(folder, text, name="mine.conf"):
    (folder / "components").mkdir(exist_ok=True)
    (folder / "components" / name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize("subject", ["Table", "Column", "Term", "Query", "Person"])
def test_every_subject_composes_with_every_basis(composer, subject):
    findings = [
        ("kmeans", "(?x inGroup ?y)"),
        ("lda", "(?x hasTopic ?y)"),
        ("fp_growth", "(?y a Pattern), (?y foundIn ?x)"),
    ]
    bases = ("Use", "Meaning", "Wording", "Users", "Tables", "Columns", "Joins", "Predicates")
    for turn, basis in enumerate(bases, len(subject)):
        model, finding = findings[turn % 3]
        assert model in steps(composer, f"PRODUCE ?y WHERE (?x a {subject}), {finding}, (?y basedOn {basis})")


def test_removing_a_component_changes_the_plan_or_gives_the_explanation(tmp_path):
    assert "kmeans" in planned(tmp_path, "tables_by_use")
    assert "bisecting_kmeans" in planned(tmp_path, "tables_by_use", ["kmeans"])
    component_file(tmp_path, "components.table_terms = null")
    with pytest.raises(GovernanceError, match=r"nothing can produce .*\(\?group basedOn Meaning\)"):
        planned(tmp_path, "tables_by_meaning")


def test_init_copies_the_whole_library_so_that_deleting_a_file_removes_its_components(tmp_path):
    start_project(tmp_path)
    specs = tmp_path / "hocon_specs"
    assert {path.stem for path in specs.glob("requests/*.rq")} == REQUESTS.keys()
    (specs / "components" / "filters.conf").unlink()
    with pytest.raises(GovernanceError, match=r"nothing can produce \(\?query usedByRole"):
        planned(specs, "frequent_joins_for_role")


def test_two_bases_take_two_branches_from_one_source(composer):
    flow = next(composer.flows(composer.read(REQUESTS["tables_by_use_and_meaning"], "request")))
    [assemble] = (step for step in flow.steps if step.component.name == "assemble")
    assert len({link.step for link in assemble.inputs}) == 2
    assert [step.component.name for step in flow.steps if not step.inputs] == ["tables"]


def test_the_glossary_lets_a_narrower_source_answer(tmp_path):
    component_file(
        tmp_path,
        'components.mailing { cost = 0, output.adds = "(__table a Table), (__table holds EmailAddress)" }',
    )
    composer, request = (
        open_composer(tmp_path, "new"),
        "PRODUCE ?t WHERE (?t a Table), (?t holds PersonalData)",
    )
    assert "mailing" not in steps(composer, request)
    hierarchy = (("Email Address", "Contact Detail"), ("Contact Detail", "Personal Data"))
    assert "mailing" in steps(replace(composer, known=GraphNames({}, hierarchy)), request)


def test_a_result_is_reused_only_where_it_is_what_was_asked_for(composer, tmp_path):
    narrow = f'{GROUPS}, (?g basedOn Use), (?t inSchema "hr")'
    write(composer, tmp_path / "hr.conf", narrow)
    shutil.copy(shipped_specs() / "table_clusters.conf", tmp_path)
    later = open_composer(tmp_path, "new")
    assert steps(later, f"{narrow}, (?t hasRuns ?runs)")[0] == "hr/result"
    assert "table_clusters/IN_CLUSTER" in steps(later, GROUPS)
    for other in (
        f"{GROUPS}, (?g basedOn Use)",
        narrow.replace("Use", "Meaning"),
        f"{narrow}, (?t withinDays 7)",
    ):
        assert {"tables", "kmeans"} <= {*steps(later, other)}
    assert "kmeans" in steps(open_composer(tmp_path, "hr"), narrow)


@pytest.mark.slow
def test_branches_are_gathered_and_two_models_are_refused(composer, tmp_path):
    both = f"{GROUPS}, (?t hasTopic ?topic)"
    with pytest.raises(GovernanceError, match="a spec has one model"):
        write(composer, tmp_path / "both.conf", both)
    shutil.copy(shipped_specs() / "table_clusters.conf", tmp_path)
    assert (
        write(open_composer(tmp_path, "both"), tmp_path / "both.conf", both).file.spec.train.model.type
        == "lda"
    )


def test_a_spec_that_holds_a_request_follows_the_components(tmp_path):
    (tmp_path / "groups.conf").write_text(f'description = "Groups"\nrequest = "{GROUPS}"')
    before = load_project(tmp_path).specs["groups"]
    component_file(tmp_path, "components.kmeans = null")
    project = load_project(tmp_path)
    after = project.specs["groups"]
    assert (before.spec.train.model.type, after.spec.train.model.type) == ("kmeans", "bisecting_kmeans")
    assert before.version != after.version
    assert tmp_path / "components" / "mine.conf" in project.files
    component_file(tmp_path, "components.tables = null")
    [problem] = load_project(tmp_path).broken["groups"]
    assert "groups.conf:2: request: No plan" in str(problem)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('cots = 1, output.adds = "(__a a A)"', "components.x.cots: unknown key. Did you mean `cost`?"),
        ('output.adds = "(__a a"', "components.x.output.adds: in the pattern, line 1, column 7: expected an"),
        ('output.adds = "(?a a A)"', "components.x.output: an output uses `?a`, which no input binds."),
        (
            'parameters.n = number, output.adds = "(__a a A)"',
            "components.x.parameters.n: `output.adds` has no",
        ),
        (
            'output.adds = "(__a a A)", spec.train.before = [{ type = tfdif }]',
            "components.x.spec.train.before[0]",
        ),
    ],
)
def test_a_mistake_in_a_component_has_its_file_line_and_key(tmp_path, body, message):
    component_file(tmp_path, f"# Mine\ncomponents.x {{ {body} }}")
    with pytest.raises(GovernanceError) as caught:
        open_composer(tmp_path, "new")
    assert f"mine.conf:2: {message}" in str(caught.value)


def test_a_value_reaches_the_spec_only_as_a_parameter(composer, tmp_path):
    request = r"""PRODUCE ?p WHERE (?p a Person), (?p hasRole "o'clock \"${HOME}\" \\ é")"""
    write(composer, tmp_path / "odd.conf", request)
    assert read_hocon(tmp_path / "odd.conf").values["retrieve"]["parameters"] == {
        "role": 'o\'clock "${HOME}" \\ é'
    }


def test_only_an_untouched_spec_is_overwritten_unasked(tmp_path):
    save_spec(path := tmp_path / "a.conf", "a = 1\n", overwrite=False)
    save_spec(path, "a = 2\n", overwrite=False)
    path.write_text(edited := path.read_text().replace("a = 2", "a = 3"))
    with pytest.raises(GovernanceError, match="--yes"):
        save_spec(path, "a = 4\n", overwrite=False)
    assert path.read_text() == edited
    save_spec(path, "a = 4\n", overwrite=True)
    assert read_hocon(path).values == {"a": 4}


def test_the_command(governance, tmp_path):
    (tmp_path / "hocon_specs").mkdir()
    shown = governance.json("compose", "tables_by_use", "--out", "hocon_specs/use.conf", "--alternatives", 1)
    assert "(__table a Table) is stated" in shown["steps"][1]["inputs"][0]["reasons"]
    assert shown["alternatives"][0]["cost"] > shown["cost"]
    assert load_project(tmp_path / "hocon_specs").specs["use"].spec.description.startswith("Tables, grouped")
    assert (
        "nothing can produce"
        in governance("compose", "topics_of_queries", "--without", "lda", status=1).stderr
    )
    assert "(?table inGroup ?group)" in governance("compose", "--vocabulary").stdout
    assert not (tmp_path / "home").exists()


def test_the_quality_command_knows_a_request_spec_for_what_it_is(tmp_path, monkeypatch):
    (tmp_path / "groups.conf").write_text(f'request = "{GROUPS}"')
    monkeypatch.setenv("GOVERNANCE_SPECS", str(tmp_path))
    with pytest.raises(GovernanceError, match="`groups` has no `quality` block"):
        quality_named("groups")

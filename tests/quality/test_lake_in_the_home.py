"""What the lake and the profiles keep, and how it is copied and removed."""

import pytest

from governance_assets.admin.reset import reset
from governance_assets.catalog.stewardship.draft import editing
from governance_assets.catalog.stewardship.tags import tag
from governance_assets.errors import GovernanceError
from governance_assets.exchange.backup import back_up, restore
from governance_assets.graph.change_set import Provenance
from governance_assets.home import Home
from governance_assets.pipeline.forget import forget
from governance_assets.pipeline.promotion import quality_named
from governance_assets.pipeline.quality_spec import run_quality
from governance_assets.quality.lake import Lake
from governance_assets.quality.measurements import quality_by_zone
from governance_assets.quality.operations import move_dataset
from governance_assets.quality.profiling.browse import table_profile
from governance_assets.quality.profiling.run import Request, profile

PATIENTS = "id,email,sex\n1,a@example.org,f\n2,b@example.org,m\n3,c@example.org,m\n"
BALANCED = "zone = trusted, requirements = [{ type = balance, column = sex }], improve = true"
THROUGH = f"zone = landing, mask.email = hash, promote = [{{ zone = raw }}, {{ {BALANCED} }}]"


def assessed(workshop, keys, rows=PATIENTS):
    (workshop.folder / "patients.csv").write_text(rows)
    (file := workshop.folder / "visits.conf").write_text(
        f'quality {{ dataset.path = "patients.csv", {keys} }}'
    )
    return run_quality(quality_named(str(file)), workshop.graph)


def files_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): (file.read_bytes(), file.stat().st_mode) for file in files}


def test_backup_restore_and_reset_cover_the_lake_and_the_profiles(workshop, tmp_path):
    assessed(workshop, THROUGH)
    profile(workshop.graph, Request([str(workshop.folder / "patients.csv")]))
    home, new = workshop.graph.home, Home(tmp_path / "restored")
    back_up(home, tmp_path / "copy.zip")
    restore(new, tmp_path / "copy.zip")
    lake = files_in(new.path / "lake")
    assert {name.split("/")[0] for name in lake} == {"raw", "trusted", "removed", "runs", "secret"}
    assert lake == files_in(home.path / "lake")
    assert table_profile(new, "patients")["rows"] == 3
    reset(new)
    assert not new.path.exists()


@pytest.mark.slow
def test_forget_deletes_a_dataset_only_by_its_whole_name(workshop):
    assessed(workshop, THROUGH)
    graph, lake = workshop.graph, Lake(workshop.graph.home)
    move_dataset(graph, "trusted/visits", "steward_01", to_archive=True)
    with pytest.raises(GovernanceError, match="trusted/visits"):
        forget(graph, "trusted/visit", "steward_01")
    forget(graph, "trusted/visits", "steward_01")
    assert {name.split("/")[0] for name in files_in(lake.path)} == {"raw", "runs", "secret"}
    assert workshop.rows("MATCH (f:File {kind: 'dataset'}) RETURN f.zone") == {("raw",)}
    measured = {one["dataset"] for one in quality_by_zone(graph.model(), "patients")}
    assert measured == {str(lake.path / "raw" / "visits")}
    forget(graph, "visits", "steward_01")
    assert list(map(str, lake.datasets())) == ["raw/visits"]


@pytest.mark.slow
def test_a_warning_names_the_sensitive_columns_that_enter_the_lake_unmasked(workshop):
    assert not assessed(workshop, THROUGH).notes
    workshop.ingest("schema.sql", "CREATE TABLE care.patients (id int, email text, sex text);")
    with editing(workshop.graph, Provenance("test")) as draft:
        tag(draft, draft.names.find("care.patients.sex"), "pii")
    [note] = assessed(workshop, BALANCED).notes
    assert note.startswith("trusted/visits holds sensitive columns unmasked: email, sex.")


def test_a_quality_under_one_percent_is_kept_as_it_is(workshop):
    rows = "id,sex\n1,f\n" + "2,\n" * 199
    assessed(workshop, "zone = raw, requirements = [{ type = completeness }]", rows)
    assert workshop.rows("MATCH (t:Table) RETURN t.quality") == {(0.5,)}


def test_an_empty_last_column_counts_if_the_spec_names_it(workshop):
    complete = "requirements = [{ type = completeness, column = note }]"
    keys = f"dataset.columns = [id, sex, note], zone = raw, {complete}"
    assert assessed(workshop, keys, "1,f,\n2,m,\n").rows()[0]["before"] == 0

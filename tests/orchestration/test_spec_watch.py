import pytest

from governance_assets.orchestration.spec_watch import SpecWatch
from governance_assets.pipeline.project import read_specs

ONE = 'retrieve.queries.a.cypher = "RETURN 1 AS n"'
EDITS = {
    "added": lambda shop: shop.write("second", ONE),
    "changed": lambda shop: shop.write("first", ONE + "\ndescription = longer"),
    "deleted": lambda shop: (shop.specs / "first.conf").unlink(),
    "moved": lambda shop: shop.specs.rename(shop.folder / "elsewhere"),
}


@pytest.fixture
def watch(workshop):
    workshop.write("first", ONE)
    return SpecWatch(read_specs(workshop.specs), workshop.graph.home)


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edit_just_after_a_reload_is_noticed_once(workshop, watch, edit):
    watch.reload(lambda: read_specs(workshop.specs))
    assert not watch.has_changed()
    edit(workshop)
    assert watch.has_changed()
    watch.reload(lambda: read_specs(workshop.specs))
    assert not watch.has_changed()


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edit_while_the_specs_are_read_is_not_lost(workshop, watch, edit):
    edits = [edit]

    def read():
        project = read_specs(workshop.specs)
        while edits:
            edits.pop()(workshop)
        return project

    def specs(project):
        return {name: file.spec for name, file in project.specs.items()}

    assert specs(watch.reload(read)) == specs(read_specs(workshop.specs))


def test_a_new_include_is_watched_and_causes_no_further_reload(workshop, watch):
    (part := workshop.folder / "part.conf").write_text(ONE)
    workshop.write("first", 'include "../part.conf"')
    watch.reload(lambda: read_specs(workshop.specs))
    assert not watch.has_changed()
    part.write_text(ONE + "\ndescription = longer")
    assert watch.has_changed()

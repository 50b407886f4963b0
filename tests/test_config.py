from typing import Annotated

import pytest
from pydantic import AfterValidator, Field, ValidationError, model_validator

from governance_assets.config import ConfigModel, Names, Registry, Variant, fail_at
from governance_assets.errors import GovernanceError


class Shape(Variant):
    pass


class Circle(Shape):
    type: str = "circle"
    radius: int = 1


SHAPES = Registry("shape", Circle)


class Drawing(ConfigModel):
    shapes: list[Annotated[Shape, SHAPES]]
    frame: Shape | None = None
    names: Names = Field(default=["a"])


def test_a_dump_keeps_a_variants_own_fields():
    drawing = Drawing(shapes=[{"type": "circle", "radius": 2}, Circle()], frame=Circle(radius=3))
    expected = {
        "shapes": [{"type": "circle", "radius": 2}, {"type": "circle", "radius": 1}],
        "frame": {"type": "circle", "radius": 3},
        "names": ["a"],
    }
    assert drawing.model_dump() == drawing.model_dump(mode="json") == expected


@pytest.mark.parametrize(("given", "names"), [("a b", ["a b"]), (["a", "b"], ["a", "b"]), ([], [])])
def test_names_take_one_or_many(given, names):
    assert Drawing(shapes=[], names=given).names == names


def test_a_refusal_names_its_key_without_a_document_too():
    class Never(ConfigModel):
        @model_validator(mode="after")
        def _never(self):
            fail_at(["a", 0], "is wrong.")

    with pytest.raises(ValidationError, match=r"a\.0: is wrong\."):
        Never()


def test_a_governance_error_is_collected_with_the_others():
    def never(value):
        raise GovernanceError("not this.")

    class Tree(ConfigModel):
        name: Annotated[str, AfterValidator(never)]
        children: tuple["Tree", ...] = ()

    with pytest.raises(ValidationError) as caught:
        Tree(name="a", children=[{"name": "b"}])
    assert [error["loc"] for error in caught.value.errors()] == [("name",), ("children", 0, "name")]


def test_broken_plug_ins_leave_the_others_working(tmp_path, monkeypatch):
    (tmp_path / "more_shapes.py").write_text(
        "from governance_assets.config import Variant\n"
        "class Square(Variant):\n    type: str = 'square'\n"
        "class Round(Variant):\n    type: str = 'circle'\n"
    )
    package = tmp_path / "more_shapes-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: more-shapes\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[governance_assets.shapes]\n"
        "star = absent_module:Star\nodd = os:sep\nround = more_shapes:Round\nsquare = more_shapes:Square\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    registry = Registry("shape", Circle)

    assert registry.build({"type": "square"}).type == "square"
    assert registry.build({"type": "circle"}) == Circle()
    assert set(registry.broken) == {"star", "odd", "round"}
    with pytest.raises(ValidationError, match=r"`star` did not load \(ModuleNotFoundError"):
        registry.build({"type": "star"})

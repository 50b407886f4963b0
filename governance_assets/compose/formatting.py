"""Formats plans and the vocabulary, as text and as JSON."""

from collections.abc import Iterator
from typing import Any

from governance_assets.compose.assembly import column_names
from governance_assets.compose.components import SpecComponent
from governance_assets.compose.composer import Composer
from governance_assets.compose.flows import Flow, FlowInput, rename_elements
from governance_assets.compose.planning.terms import TYPE, Triple, is_exemplar, show

_MOST_NAMES = 60


def plan_record(flow: Flow) -> dict[str, Any]:
    columns = {element: f"__{column}" for element, column in column_names(flow).items()}

    def connection(link: FlowInput) -> dict[str, Any]:
        reasons = [rename_elements(reason, columns).replace(f" {TYPE} ", " a ") for reason in link.reasons]
        return {"from": link.step + 1, "reasons": reasons}

    steps = [
        {
            "step": at,
            "component": step.component.name,
            "description": step.component.description,
            "arguments": dict(step.component.arguments),
            "inputs": list(map(connection, step.inputs)),
        }
        for at, step in enumerate(flow.steps, 1)
    ]
    reuses = sorted({step.component.reuses for step in flow.steps if step.component.reuses})
    return {"cost": flow.cost, "steps": steps, "result": connection(flow.result), "reuses": reuses}


def plan_lines(record: dict[str, Any], reasons: bool) -> Iterator[str]:
    def because(link: dict[str, Any], opening: str) -> Iterator[str]:
        yield f"{opening} {link['from']} ({record['steps'][link['from'] - 1]['component']}), because"
        yield from (f"       {reason}" for reason in link["reasons"])

    for step in record["steps"]:
        feeders = " and ".join(str(link["from"]) for link in step["inputs"])
        after = f" (from {feeders})" if feeders and not reasons else ""
        yield f"{step['step']:>2}. {step['component']}{after}: {step['description']}"
        for link in step["inputs"] if reasons else ():
            yield from because(link, "     reads step")
    if reasons:
        yield from because(record["result"], "The request is met by step")


def vocabulary_record(composer: Composer) -> dict[str, Any]:
    library = composer.library

    def statements(triples: tuple[Triple, ...]) -> str:
        text = ", ".join(show((s, "a" if p == TYPE else p, o)) for s, p, o in triples)
        return " ".join(
            word.replace("__", "?", 1) if is_exemplar(word.lstrip("(")) else word for word in text.split(" ")
        )

    def component(one: SpecComponent) -> dict[str, Any]:
        needs = tuple(dict.fromkeys(triple for pattern in one.inputs for triple in pattern.triples))
        gives = statements(tuple(triple for triple in one.output.triples if triple not in needs))
        for name in one.parameters:
            gives = gives.replace(f"?{name})", f"${name})")
        return {"name": one.name, "description": one.description, "needs": statements(needs), "gives": gives}

    return {
        "classes": [{"name": name, **word.model_dump()} for name, word in library.classes.items()],
        "values": [{"name": name, **word.model_dump()} for name, word in library.values.items()],
        "properties": [{"name": name, **word.model_dump()} for name, word in library.properties.items()],
        "names": {label: names for label, names in composer.known.names.items() if names},
        "reusable": [component(one.component) for one in composer.reusable()],
        "components": [component(one) for one in library.components.values()],
    }


def vocabulary_sections(record: dict[str, Any]) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    """Each has a heading, columns and rows."""
    yield (
        "Classes, as in (?table a Table)",
        ["class", "kind of", "meaning"],
        [[word["name"], ", ".join(word["is_a"]), word["description"]] for word in record["classes"]],
    )
    for heading, narrows in (("What to ask for", False), ("Filters, of which any number can be added", True)):
        words = (word for word in record["properties"] if word["narrows"] == narrows)
        rows = [[word["example"] or f"(?x {word['name']} ?y)", word["description"]] for word in words]
        yield heading, ["write", "meaning"], rows
    rows = [[word["name"], ", ".join(word["is_a"]), word["description"]] for word in record["values"]]
    yield "Values", ["value", "is a", "meaning"], rows
    rows = [
        [label, ", ".join(names[:_MOST_NAMES]) + (" and more; see --json" if names[_MOST_NAMES:] else "")]
        for label, names in record["names"].items()
    ]
    yield "Names in the graph, to write in quotes", ["kind", "names"], rows
    for heading, key in (("What specs already persist", "reusable"), ("Components", "components")):
        yield (
            heading,
            ["name", "needs", "gives"],
            [[one["name"], one["needs"], one["gives"]] for one in record[key]],
        )

"""What an editor shows of a table or a column."""

from typing import Any

from governance_assets.catalog.assets.show import show
from governance_assets.formatting import as_markdown_text, first_few
from governance_assets.graph.model import ReadModel


def hover_text(model: ReadModel, uid: str) -> str:
    """Markdown. A column with no owner shows its table's."""
    page = show(model, uid)
    owners = page["owners"] or (page["kind"] == "column" and show(model, model.dataset(uid))["owners"]) or ()
    kind = page["properties"].get("type") or page["properties"].get("kind") or page["kind"]
    listed = {
        "Tags": [_tag(one) for one in page["tags"]],
        "Terms": page["terms"],
        "Owners": [one["owner"] for one in owners],
        "Policies": page["policies"],
    }
    lines = [
        f"**{as_markdown_text(page['name'])}** ({as_markdown_text(str(kind))})",
        as_markdown_text(page["description"] or ""),
        *(f"{title}: {as_markdown_text(first_few(names, 8))}" for title, names in listed.items() if names),
    ]
    return "\n\n".join(filter(None, lines))


def _tag(said: dict[str, Any]) -> str:
    return str(said["tag"]) + f" (from {said['inherited_from']})" * bool(said["inherited_from"])

import logging
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from governance_assets.catalog.stewardship.draft import editing
from governance_assets.catalog.stewardship.tags import tag
from governance_assets.errors import GovernanceError
from governance_assets.exchange import notifications
from governance_assets.graph.change_set import Provenance
from governance_assets.orchestration.runs import materialise
from governance_assets.pipeline.preview import preview
from tests.servers.receiver import receiver
from tests.workshop import days_ago

SECRET = "s3cr3t-t0ken"
TAGGED = """
retrieve.queries.tagged.cypher = \"\"\"
  MATCH (c:Column)-[:TAGGED]->() RETURN c.uid AS subject, 0.9 AS score, 'it is tagged' AS evidence
\"\"\"
"""
FINDINGS = TAGGED + "persist.recommendations.kind = violation\n"


@pytest.fixture
def hook(monkeypatch):
    """It refuses the paths in `down`."""
    monkeypatch.setattr(notifications, "PAUSES", (0, 0))
    hook = SimpleNamespace(heard=[], down=set(), refused=0)

    def answer(method, path, body):
        if path in hook.down:
            hook.refused += 1
            return 500, {}
        hook.heard.append((path, body))
        return 200, {}

    with receiver(answer) as hook.url:
        hook.address = hook.url.replace("http", "json")
        monkeypatch.setenv("HOOK", f"{hook.address}/{SECRET}")
        yield hook


def tagged(shop, name):
    with editing(shop.graph, Provenance("found", "steward_01")) as draft:
        tag(draft, draft.names.find(name), "pii")


def told(hook):
    heard, hook.heard = hook.heard, []
    return [(path, [line.split()[2] for line in body["message"].splitlines()]) for path, body in heard]


def test_each_address_hears_of_each_finding_once(shop, hook, caplog):
    caplog.set_level(logging.DEBUG, "apprise")
    shop.write("alerts", FINDINGS + f'persist.notify.urls = [${{HOOK}}, "{hook.address}/b"]')
    tagged(shop, "customers.email")
    shop.phases("alerts", days_ago(1))
    seen = preview(shop.project, "alerts", days_ago(0), shop.graph, lambda *step: None)
    assert "Would send 1 new item to address 1." in seen.remarks
    assert hook.heard == []

    hook.down = {f"/{SECRET}"}
    assert shop.phases("alerts")["delivered"] == [
        "warning: could not send 1 new item to address 1. The next run tries again.",
        "Sent 1 new item to address 2.",
    ]
    assert hook.heard[0][1]["title"] == "alerts: 1 new"
    assert (told(hook), hook.refused) == ([("/b", ["customers.email"])], 3)

    hook.down = set()
    tagged(shop, "staff.name")
    shop.phases("alerts")
    assert told(hook) == [(f"/{SECRET}", ["customers.email", "staff.name"]), ("/b", ["staff.name"])]
    assert (shop.phases("alerts")["delivered"], hook.heard) == ([], [])
    assert SECRET not in caplog.text
    assert not any(SECRET.encode() in path.read_bytes() for path in shop.graph.home.path.rglob("*.json"))


def test_a_digest_of_rows_or_of_other_specs_findings(shop, hook):
    tagged(shop, "customers.email")
    tagged(shop, "staff.name")
    shop.write("findings", FINDINGS)
    shop.write("kinds", TAGGED + "persist.notify { urls = ${HOOK}, kinds = [violation, tag] }")
    rows = "retrieve.queries.q.cypher = \"UNWIND ['<!channel>', 'b', 'c'] AS x RETURN x\"\n"
    shop.write("rows", rows + "persist.notify { urls = ${HOOK}, most = 1 }")
    shop.phases("findings")
    shop.phases("kinds")
    assert told(hook) == [(f"/{SECRET}", ["customers.email", "staff.name"])]
    shop.phases("rows")
    assert hook.heard[0][1]["message"].splitlines() == ["- x: < !channel>", "and 2 more"]


def test_an_unknown_address_is_not_quoted(workshop):
    workshop.write("alerts", TAGGED + f'persist.notify.urls = ["nothing://{SECRET}"]')
    [problem] = workshop.problems("alerts")
    assert "Apprise does not know this address" in problem
    assert SECRET not in problem


@pytest.mark.slow
def test_a_backfill_delivers_nothing_and_a_failed_send_fails_no_run(shop, hook):
    tagged(shop, "customers.email")
    targets = "persist.write_back.sql { dialect = postgres, path = out.sql }\n"
    shop.write("alerts", FINDINGS + targets + "persist.notify.urls = ${HOOK}")
    [outcome] = materialise(shop.project, ["alerts"], days_ago(0), days_ago(0), shop.graph, backfill=True)
    assert (outcome.status, hook.heard, (shop.specs / "out.sql").exists()) == ("success", [], False)
    hook.down = {f"/{SECRET}"}
    outcome = shop.run("alerts")["alerts"]
    assert outcome.status == "success"
    assert outcome.remarks[0].startswith("warning: could not send")
    assert "[governance: tags pii]" in (shop.specs / "out.sql").read_text()


def test_a_spec_writes_back_once_and_a_broken_target_holds_up_no_other(shop, hook):
    tagged(shop, "customers.email")
    shop.write("shop/customers.sql", "")
    project = shop.write("shop/dbt_project.yml", "{name: shop, model-paths: [.]}")
    targets = f"""persist.write_back {{
      dbt.project = shop
      sql {{ dialect = snowflake, path = out/tags.sql }}
      openlineage.url = "{hook.url}/lineage"
      atlas.path = out/atlas.json
    }}"""
    shop.write("back", TAGGED + targets)
    remarks = preview(shop.project, "back", days_ago(0), shop.graph, lambda *step: None).remarks
    assert sum("would write" in remark for remark in remarks) == 4
    assert (hook.heard, (shop.specs / "out").exists()) == ([], False)
    assert sum(": wrote " in line for line in shop.phases("back")["delivered"]) == 4
    assert "tags: [pii]" in (shop.specs / "shop" / "_governance.yml").read_text()
    assert sum("nothing to change" in line for line in shop.phases("back")["delivered"]) == 4
    assert [body["dataset"]["name"] for _, body in hook.heard] == ["customers"]

    project.unlink()
    tagged(shop, "staff.name")
    with pytest.raises(
        GovernanceError, match=r"back.conf:\d+: persist.write_back.dbt: .* no dbt_project.yml"
    ):
        shop.phases("back")
    assert '"STAFF"' in (shop.specs / "out" / "tags.sql").read_text()


def test_the_examples_in_the_docs_are_valid_specs(workshop, hook, monkeypatch):
    monkeypatch.setenv("SLACK_URL", hook.address)
    page = (Path(__file__).parents[3] / "docs" / "write-back.md").read_text(encoding="utf-8")
    for name in ("tag_propagation", "rule_violations", "suggested_tags"):
        workshop.write(name, FINDINGS)
    for name, text in re.findall(r"```hocon\n# (\w+)\.conf\n(.*?)```", page, re.DOTALL):
        workshop.write(name, text)
    assert workshop.project.specs.keys() >= {"write_back", "alerts"}

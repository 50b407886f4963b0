"""The user stories, on the sample. Batch N arrived 11 - N days ago, and cardco's 4, 5 and 6 are bad."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.workshop import Workshop, days_ago

ROOT = Path(__file__).parents[3]
BAD = [f"s3://landing/cardco/cardco_0{batch}.csv" for batch in (4, 5, 6)]


@pytest.fixture(scope="module", autouse=True)
def events(tmp_path_factory, new_home, with_sample):
    """Loads the sample. Returns its COMPLETE events, by the file that each read or wrote."""
    folder = tmp_path_factory.mktemp("stories")
    home = new_home(folder / "home")
    with pytest.MonkeyPatch.context() as patch, with_sample(home) as graph:
        patch.setenv("GOVERNANCE_HOME", str(home.path))
        shutil.copytree(ROOT / "hocon_specs", folder / "hocon_specs")
        Workshop(folder, graph).phases("table_clusters")
        sent = map(json.loads, (home.path / "sample" / "events.jsonl").read_text().splitlines())
        yield {
            f"{dataset['namespace']}/{dataset['name']}": event
            for event in sent
            if event["eventType"] == "COMPLETE"
            for dataset in (*event["inputs"], *event["outputs"])
        }


def test_trace_back_a_wrong_charge_to_its_files_and_runs(ask, events):
    statement = "s3://outbox/statements_05.csv"
    hops = ask(f"{statement}.charge --upstream --since 6d --until 6d")
    assert {(hop["from"], hop["via"], hop["depth"]) for hop in hops} == {
        ("finance.payments.amount", "card_statements", 1),
        (f"{BAD[1]}.amount_cents", "load_cardco", 2),
        ("s3://landing/walletco/walletco_05.csv.amount_cents", "load_walletco", 2),
    }
    run_id = events[statement]["run"]["runId"]
    assert [run["id"] for run in hops[0]["runs"]] == [run_id]
    assert (hops[0]["who"], hops[0]["configuration"]) == (["etl_finance"], {"rounding": "half_even"})
    assert hops[0]["last_at"] == f"{days_ago(6)}T04:05:00+00:00"
    batches = {hop["from"][-6:-4] for hop in ask(f"{run_id} --upstream") if hop["from_kind"] == "file"}
    assert batches == {"01", "02", "03", "04", "05"}


def test_trace_back_a_field_to_the_operations_that_made_it(ask):
    [hop] = ask("ad_audience.email_hash --upstream")
    assert (hop["from"], hop["to"]) == ("crm.customers.email", "marketing.ad_audience.email_hash")
    assert (hop["expression"], hop["who"]) == ("MD5(LOWER(email))", ["etl_marketing"])
    assert hop["sql"].startswith("INSERT INTO marketing.ad_audience")


def test_trace_back_a_wrong_time_zone_to_the_pipeline(ask):
    hops = ask("payments.paid_date --upstream")
    wrong = [hop["from"] for hop in hops if hop["configuration"]["source_timezone"] != "UTC"]
    assert (len(hops), wrong) == (20, [f"{file}.paid_at" for file in BAD])


def test_trace_back_a_popular_dataset_to_its_sources(pairs):
    found = pairs("finance.open_invoices --upstream")
    assert {("sales.orders", "finance.invoices"), ("finance.invoices", "finance.open_invoices")} <= found
    assert "finance.ledger_entries" not in {name for pair in found for name in pair}


def test_trace_forward_wrong_files_to_what_must_be_redone(ask, events):
    plan = ask("'cardco/*.csv' --redo --since 7d --until 5d")
    statements = [f"s3://outbox/statements_{batch:02}.csv" for batch in range(4, 11)]
    assert [one["name"] for one in plan["wrong"]] == BAD
    assert [step["name"] for step in plan["steps"] if step["kind"] == "file"] == statements
    payments = plan["steps"][0]
    assert payments["name"] == "finance.payments"
    assert payments["owners"]
    assert "card_statements" in payments["consumers"]
    order = [name for pair in zip(BAD, statements, strict=False) for name in pair] + statements[3:]
    assert [run["id"] for run in plan["runs"]] == [events[name]["run"]["runId"] for name in order]


def test_trace_forward_to_what_consumers_apply(ask):
    found = {usage["text"]: usage["consumers"] for usage in ask("sales.orders --consumers")}
    assert {"etl_sales", "etl_finance"} <= set(found["status <> ?"])
    assert "etl_sales" in found["SUM(total_amount)"]


def test_trace_forward_sensitive_data(ask):
    assert {hop["to"] for hop in ask("customers.email --downstream")} == {
        "crm.customers_masked.masked_email",
        "marketing.ad_audience.email_hash",
        "marketing.newsletter_audience.email",
        "marketing.newsletter_preview.shown_email",
    }


def test_fine_grained_authenticity_of_each_file(ask, events):
    [file], sent = ask("cardco_05.csv --files"), events[BAD[1]]["inputs"][0]["facets"]["file"]
    assert (file["checksum"], file["size"]) == (sent["checksum"], sent["size"])
    assert file["created_at"] == f"{days_ago(6)}T01:00:00+00:00"


def test_fine_grained_quality_of_each_file(say, ask):
    say("set cardco_05.csv quality=low")
    assert [file["name"] for file in ask("payments --files") if file["properties"].get("quality")] == [BAD[1]]


def test_metrics_of_each_file(ask, events):
    files = ask("payments --files")
    assert len(files) == 20
    for file in files:
        sent = events[file["name"]]["outputs"][0]["outputFacets"]["outputStatistics"]
        assert file["metrics"]["records_processed"] == sent["recordsProcessed"]
        assert file["metrics"]["records_discarded"] == sent["recordsDiscarded"]
    failed = [run for run in ask("payments --runs") if run["state"] != "COMPLETE"]
    assert [(run["job"], run["error"]) for run in failed] == [("load_walletco", "SchemaError")]


def test_metrics_lead_to_the_source_of_poor_data(say, ask):
    runs = json.loads(say("--json search 'records_discarded:>100' --kind run"))
    assert sorted(hop["from"] for run in runs for hop in ask(f"{run['name']} --upstream")) == BAD
    assert [one["name"] for one in json.loads(say("--json search 'records_processed:>0' --kind table"))] == [
        "finance.payments"
    ]


@pytest.mark.slow
def test_the_commands_of_the_manual_find_something(say):
    page = (ROOT / "docs" / "lineage.md").read_text(encoding="utf-8")
    commands = re.findall(r"^(?:\$ )?governance (.*)", page, re.MULTILINE)
    assert len(commands) > 15
    assert say("gaps").startswith("No gap is known"), "the sample's SQL is followed wholly"
    for command in (one for one in commands if one != "gaps"):
        printed = say(command)
        assert printed.strip()
        assert not re.search(r"^(Nothing|No) ", printed, re.MULTILINE), command


@pytest.mark.slow
def test_each_question_gets_the_answer_that_its_page_promises(say):
    page = (ROOT / "docs" / "sample.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| [^|]*\? \| (`governance .*`) \| `(.*)` \|$", page, re.MULTILINE)
    assert len(rows) == page.count("? |") > 20
    unanswered = []
    for commands, promised in rows:
        printed = [say(command) for command in re.findall(r"`governance ([^`]*)`", commands)]
        if promised not in " ".join(printed[-1].split()):
            unanswered.append((commands, promised, printed[-1][:500]))
    assert unanswered == []

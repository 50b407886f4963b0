"""Glossaries, people and policies."""

import pytest

from tests.ingest.connectors.outputs import read


def test_a_glossary(tmp_path):
    sheet = read(
        tmp_path / "terms.csv",
        "Business Term;Definition;Broader;Domain;Aliases;Applies To;Steward;Classification;Reviewed\n"
        "Personal Data;About a person;;Privacy;PII;;;;yes\n"
        'Email;;personal data;;"e-mail, mail";"crm.customers.email, crm.leads.email";steward_01;pii;\n'
        "Null;No value;;;;;N/A;;\n",
    )
    assert sheet.output.kind == "glossary"
    assert sheet.nodes("Term") == {
        "personal data": {"name": "Personal Data", "description": "About a person", "synonyms": ["PII"]},
        "privacy": {"name": "Privacy", "kind": "category"},
        "email": {"name": "Email", "synonyms": ["e-mail", "mail"]},
        "null": {"name": "Null", "description": "No value"},
    }
    assert sheet.edges("IS_A") == {("email", "personal data")}
    assert sheet.edges("PART_OF") == {("personal data", "privacy")}
    assert sheet.edges("ASSIGNED_TO") == {("email", "crm.customers.email"), ("email", "crm.leads.email")}
    assert (sheet.edges("OWNED_BY"), sheet.edges("TAGGED")) == ({("email", "steward_01")}, {("email", "pii")})
    assert "`Reviewed`" in sheet.notes


def test_an_asset_may_be_spread_over_columns(tmp_path):
    sheet = read(tmp_path / "terms.csv", "term,schema,table,column\nEmail,crm,leads,email\nLead,crm,leads,\n")
    assert sheet.edges("ASSIGNED_TO") == {("email", "crm.leads.email"), ("lead", "crm.leads")}


def test_people(tmp_path):
    sheet = read(
        tmp_path / "staff.csv",
        "Login,Job Title,Department,Division,Following\n"
        'a1,analyst;auditor,"Risk, Audit",Finance,A2;a1\na2,Analyst,,,\n,,Finance,Group,\n',
    )
    assert (sheet.output.kind, sheet.rejects) == ("people", {})
    assert sheet.edges("MEMBER_OF") == {
        ("a1", "analyst"),
        ("a1", "auditor"),
        ("a1", "risk, audit"),
        ("a2", "analyst"),
    }
    assert sheet.edges("PART_OF") == {("risk, audit", "finance"), ("finance", "group")}
    assert sheet.edges("FOLLOWS") == {("a1", "a2")}


def test_policies(tmp_path):
    sheet = read(
        tmp_path / "policies.csv",
        "policy,rule,description,governs,owner\n"
        "Privacy,,Purpose only,Personal Data,steward_01\nPrivacy,Retention,30 days,crm.leads,\n"
        "Tax,Retention,10 years,sales.orders,\n",
    )
    assert sheet.output.kind == "policies"
    assert sheet.nodes("Policy")["privacy"] == {"name": "Privacy", "description": "Purpose only"}
    assert sheet.edges("IMPLEMENTS") == {("privacy/retention", "privacy"), ("tax/retention", "tax")}
    assert sheet.edges("GOVERNS") == {
        ("privacy", "personal data"),
        ("privacy/retention", "crm.leads"),
        ("tax/retention", "sales.orders"),
    }


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("term,parent\nA,B\nB,a\nC,\n", "its own ancestor"),
        ("term,parent\nA,B\n,B\nC,\n", "names no term"),
        ("user,role\na1,x\n,y\na2,z\n", "names no user"),
        ("user,team,division\na1,A,B\na2,B,A\na3,C,\n", "its own ancestor"),
        ("policy,governs\nP,t\n,u\nQ,v\n", "names no policy"),
    ],
)
def test_a_row_that_makes_no_sense_is_rejected_alone(tmp_path, text, reason):
    sheet = read(tmp_path / "sheet.csv", text)
    assert (list(sheet.rejects), len(sheet.output.records)) == ([3], 2)
    assert reason in sheet.rejects[3]

import polars as pl
import pytest

from governance_assets.ingest.store.query_comments import attributions

USER = "analyst_03@example.com"
NOTHING = (None, None, None)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ('/* {"app": "dbt", "node_id": "model.shop.orders"} */\nselect 1', (None, None, "model.shop.orders")),
        ('select 1\n/*\n{"app": "dbt", "node_id": "test.shop.a.1f"} */;', (None, None, "test.shop.a.1f")),
        (
            """select 1\n-- Looker Query Context '{"user_id":181,"dashboard_id":"42","history_slug":"a"}'""",
            ("looker:181", "looker/42", None),
        ),
        ("-- Metabase:: userID: 7 queryType: MBQL queryHash: 0a\nselect 1", ("metabase:7", None, None)),
        (
            '/* partner: "metabase", {"dashboard_id":3,"optional_user_id":null} */ select 1',
            (None, "metabase/3", None),
        ),
        (f"/* Username: {USER}, query_id: 12, Queue: queries */ select 1", (USER, None, None)),
        ("/* Username: Scheduled, query_id: 12, Scheduled: True */ select 1", NOTHING),
        (
            f'select 1 -- {{"user":"@a3","email":"{USER}","url":"https://app.mode.com/x/reports/9c/runs/1"}}',
            (USER, "mode/9c", None),
        ),
        (
            f'select 1 -- Sigma Σ {{"sourceUrl":"https://example.com/x/workbook/Pay-1?a=1","email":"{USER}"}}',
            (USER, "sigma/Pay-1", None),
        ),
        (
            f'select 1 -- Hex query metadata: {{"user_email": "{USER}", "project_name": "Churn"}}',
            (USER, "hex/Churn", None),
        ),
        ("select 1 /*dashboard='Net%20sales',user='analyst_03'*/", ("analyst_03", "Net sales", None)),
        ("select 1 -- user: analyst_03 asked for this", NOTHING),
        ("select 1\n-- and user = 'analyst_03'", NOTHING),
        ('select 1 -- {"email": "customer@example.com", "user_id": 5}', NOTHING),
        ("""select 1 where note = 'it''s /* {"user": "analyst_03"} */'""", NOTHING),
        ('/* {"user": {"a": ', NOTHING),
        ("select 1", NOTHING),
    ],
)
def test_comments(sql, expected):
    rows = pl.DataFrame({"sql": ["select 2", sql], "tag": None}, {"sql": pl.String, "tag": pl.String})
    assert attributions(rows).rows() == [NOTHING, expected]


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("user=analyst_03;dashboard=Revenue", ("analyst_03", "Revenue", None)),
        ('{"dbt_model": "orders"}', (None, None, "orders")),
        ('[{"key":"looker-context-user_id","value":"181"}]', ("looker:181", None, None)),
        (
            '{"tableau-query-origins": {"query-category": "Data"}, "user-luid": "u1", "workbook-luid": "w1"}',
            ("tableau:u1", "tableau/w1", None),
        ),
        ("nightly", NOTHING),
    ],
)
def test_tags(tag, expected):
    assert attributions(pl.DataFrame({"sql": ["select 1"], "tag": [tag]})).rows() == [expected]

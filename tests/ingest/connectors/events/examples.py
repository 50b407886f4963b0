"""Builders of OpenLineage events, nodes and edges."""

WAREHOUSE = "postgres://warehouse:5432"


def dataset(name, namespace=WAREHOUSE, **facets):
    return {"namespace": namespace, "name": name, "facets": facets}


def event(state, minute=0, *, run="run-1", job="load", reads=(), writes=(), job_facets=None, **run_facets):
    def listed(datasets):
        return [dataset(one) if isinstance(one, str) else one for one in datasets]

    return {
        "eventType": state,
        "eventTime": f"2024-03-01T09:{minute:02}:00Z",
        "run": {"runId": run, "facets": run_facets},
        "job": {"namespace": "nightly", "name": job, "facets": job_facets or {}},
        "inputs": listed(reads),
        "outputs": listed(writes),
    }


def node(label, key, **properties):
    return {"label": label, "key": key, "properties": properties}


def edge(source, type, target, **properties):
    """Each end is a label and a key."""
    ends = ({"label": label, "key": key} for label, key in (source, target))
    return {"type": type, **dict(zip(("from", "to"), ends, strict=True)), "properties": properties}

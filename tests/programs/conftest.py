import datetime

import pytest

import graphcore as gx


@pytest.fixture(params=[True, False], ids=["compiled", "interpreted"])
def compile(request):
    return request.param


@pytest.fixture
def people():
    vertices = {
        "id": ["ann", "bo", "cy", "dé"],
        "age": [30, 40, None, 20],
        "job": ["prof", "student", "prof", None],
        "score": [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]],
        "home state": ["NY", "CA", "NY", "TX"],
    }
    edges = {
        "src": ["ann", "ann", "bo", "cy"],
        "dst": ["bo", "cy", "cy", "dé"],
        "weight": [1.0, 5.0, 1.0, 2.0],
        "kind": ["pays", "owes", "pays", "pays"],
        "day": [datetime.date(2020, 1, day) for day in (1, 2, 3, 4)],
    }
    return gx.Graph.from_tables(edges, vertices)

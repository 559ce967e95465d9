import pytest
from hypothesis import HealthCheck, settings

import graphcore as gx

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=1000)
settings.load_profile("seeded")


@pytest.fixture
def on_each_thread_count():
    """Run a function on 1, 2 and 5 threads, and give the results."""

    def run(function):
        results = []
        for count in (1, 2, 5):
            gx.set_threads(count)
            results.append(function())
        return results

    yield run
    gx.set_threads()

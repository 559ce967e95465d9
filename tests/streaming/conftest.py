import os
import uuid

import confluent_kafka
import pytest


class Topic:
    def __init__(self, servers):
        self.servers, self.name = servers, f"graphcore-test-{uuid.uuid4().hex}"
        self._producer = confluent_kafka.Producer({"bootstrap.servers": servers})

    def send(self, values, **options):
        for value in values:
            self._producer.produce(self.name, value, **options)
        assert self._producer.flush(30) == 0


@pytest.fixture(scope="session")
def servers():
    if "GRAPHCORE_TEST_KAFKA" in os.environ:
        yield os.environ["GRAPHCORE_TEST_KAFKA"]
        return
    host = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = host.list_topics(timeout=10).brokers.values()
    yield f"{broker.host}:{broker.port}"


@pytest.fixture
def topic(servers):
    return Topic(servers)

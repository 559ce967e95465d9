"""Follow the connected components of the edges in a Kafka topic, and survive restarts.

Run ``python examples/kafka_components.py SERVERS TOPIC FOLDER`` on messages such as
``{"src": "ann", "dst": "bob"}``. Without arguments, it uses librdkafka's broker for tests.
"""

import json
import sys
import tempfile
from pathlib import Path

import confluent_kafka

import graphcore as gx


def follow_components(servers, topic, folder, *, follow=True):
    """Write every change of component to the folder, print the merges, and give the labels."""
    live = gx.DynamicGraph(directed=False)
    parts = live.track(gx.connected_components)
    edges = gx.streaming.from_kafka(servers, topic, schema={"src": str, "dst": str}, follow=follow)
    context = gx.streaming.Context(
        "1s", checkpoint=Path(folder, "checkpoint"), dead_letters=Path(folder, "rejected")
    )
    fed = context.feed(edges, live)
    context.write(fed.tracked(parts), Path(folder, "changes"))
    context.print(fed.tracked(parts, "merges"))
    context.run()
    return parts.labels()


def demonstrate():
    """Send two rounds of edges, with a restart between them."""
    producer = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = producer.list_topics(timeout=10).brokers.values()
    with tempfile.TemporaryDirectory() as folder:
        for pairs in ([("ann", "bob"), ("cy", "dee")], [("bob", "cy")]):
            for src, dst in pairs:
                producer.produce("links", json.dumps({"src": src, "dst": dst}))
            producer.flush()
            print(
                follow_components(
                    f"{broker.host}:{broker.port}", "links", folder, follow=False
                ).to_dict()
            )


if __name__ == "__main__":
    if len(sys.argv) == 4:
        follow_components(*sys.argv[1:])
    else:
        demonstrate()

import json
import sys

import confluent_kafka
import polars as pl
import pytest

import graphcore as gx
from graphcore.streaming import Context, from_batches, from_kafka, kafka
from tests.cli.running import run
from tests.streaming.running import collect, flat, listening, until


def read(topic, format="json", context=None, **options):
    context = context or Context()
    batches = collect(
        context, from_kafka(topic.servers, topic.name, format, follow=False, **options)
    )
    context.run()
    return sorted(flat(batches))


def test_every_partition_is_read_once_across_restarts(topic, tmp_path):
    for numbers in (range(5000), range(5000, 5100)):
        topic.send(json.dumps({"n": n}, indent=n % 2 or None) for n in numbers)
        topic.send([None])
        assert read(topic, context=Context(checkpoint=tmp_path)) == [(n,) for n in numbers]


def test_another_topic_is_refused(topic, tmp_path):
    topic.send(['{"n": 1}'])
    read(topic, context=Context(checkpoint=tmp_path))
    topic.name += "-2"
    with pytest.raises(gx.InputError, match="has offsets in the topic"):
        read(topic, context=Context(checkpoint=tmp_path, accept_changes=True))


def test_the_latest_start_skips_only_what_was_there_at_first(topic, tmp_path):
    def start():
        context = Context(checkpoint=tmp_path)
        batches = collect(context, from_kafka(topic.servers, topic.name, "lines", start="latest"))
        context.start()
        return context, batches

    topic.send(["old"])
    start()[0].stop()
    topic.send(["while down"])
    context, batches = start()
    until(lambda: batches)
    context.stop()
    assert flat(batches) == [("while down",)]


def test_a_malformed_message_is_named_by_its_offset(topic):
    topic.send(["a,1\nb,2", "c,x", "d,4"], partition=0)
    options, rejected = {"schema": {"who": str, "n": int}}, []
    with pytest.raises(gx.MalformedRecordError, match="partition 0, offset 1: 'n' is no Int64"):
        read(topic, "csv", **options)
    assert read(topic, "csv", Context(dead_letters=rejected), **options) == [
        ("a", 1),
        ("b", 2),
        ("d", 4),
    ]
    assert rejected[0]["record"].to_list() == ["c,x"]


@pytest.mark.parametrize("format", ["json", "csv"])
def test_rows_go_out_with_their_batch_and_come_back(topic, format):
    rows, context = pl.DataFrame({"who": ["a,b", 'say "hi"', "å"], "n": [1, None, 3]}), Context()
    small = {"queue.buffering.max.messages": 1}
    context.to_kafka(
        from_batches([rows[:1], rows[1:]]),
        topic.servers,
        topic.name,
        format=format,
        key="who",
        config=small,
    )
    context.run()
    assert read(topic, format, schema=rows.schema) == sorted(rows.rows())
    consumer = confluent_kafka.Consumer({"bootstrap.servers": topic.servers, "group.id": "test"})
    partitions = consumer.list_topics(topic.name, 10).topics[topic.name].partitions
    consumer.assign([confluent_kafka.TopicPartition(topic.name, n, 0) for n in partitions])
    marks = {message.key().decode(): message.headers() for message in consumer.consume(3, 30)}
    consumer.close()
    assert marks["å"] == [("batch", b"1"), ("row", b"1")]


def test_settings_pass_through_and_failures_are_named(topic, monkeypatch):
    with pytest.raises(gx.InputError, match=r"security\.protocol"):
        read(topic, config={"security.protocol": "pigeon"})
    monkeypatch.setattr(kafka, "TIMEOUT_SECONDS", 1)
    with pytest.raises(gx.ServiceError, match=r"SSL|SASL|transport"):
        read(topic, config={"security.protocol": "ssl"})
    with listening() as silent:
        topic.servers = "{}:{}".format(*silent.getsockname())
        with pytest.raises(gx.ServiceError, match=topic.servers):
            read(topic)


def test_the_command_reads_a_topic(topic, tmp_path):
    topic.send([json.dumps({"a": n, "b": n + 1, "t": n}) for n in range(20)], partition=0)
    (tmp_path / "kafka.conf").write_text("# who we are\nclient.id = test\n")
    options = f"--kafka-config {tmp_path}/kafka.conf --no-follow --format json --src a --dst b"
    lines = run(
        f"stream kafka://{topic.servers}/{topic.name} {options} --time t --window 15"
    ).stdout
    assert [json.loads(line)["edges"] for line in lines.splitlines()] == [15, 5]


def test_a_missing_client_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "confluent_kafka", None)
    with pytest.raises(gx.MissingLibraryError, match=r"\[kafka\]"):
        from_kafka("", "paid")

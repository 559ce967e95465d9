"""Count the words that come from a socket, in five ways.

With ``nc -lk 9999`` in another terminal, run ``python examples/word_count.py windowed 9999`` and
type there. Without a port, it serves itself a few lines.
"""

import socket
import sys

import polars as pl

import graphcore as gx

STOP_WORDS = {"word": ["a", "and", "is", "or", "that", "the", "to"]}
COUNTS = {
    "plain": lambda words: words.count_by_value("word"),
    "windowed": lambda words: words.window("30s", "2s").count_by_value("word"),
    "stateful": lambda words: words.update_state("word", {"count": "count"}),
    "cleaned": lambda words: words.join(STOP_WORDS, "word", how="anti").count_by_value("word"),
    "sql": lambda words: words.sql(
        "SELECT word, COUNT(*) AS count FROM batch GROUP BY word ORDER BY count DESC, word"
    ),
}


def words_from(port):
    """Give a stream with a row for each word."""
    lines = gx.streaming.from_socket("127.0.0.1", port)
    return lines.flat_map(word=pl.col("line").str.extract_all(r"\S+"))


def demonstrate():
    """Serve two lines, and count them in every way."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        context, words = gx.streaming.Context("1s"), words_from(server.getsockname()[1])
        for count in COUNTS.values():
            context.print(count(words), rows=3)
        context.start()
        with server.accept()[0] as client:
            client.sendall(b"to be or not to be\nthat is the question\n")
        context.stop()


if __name__ == "__main__":
    if len(sys.argv) == 3:
        counting = gx.streaming.Context("1s")
        counting.print(COUNTS[sys.argv[1]](words_from(int(sys.argv[2]))))
        counting.run()
    else:
        demonstrate()

"""A source of your own: a feed that gives pages of posts over HTTP, after a cursor.

A Kinesis shard has the same shape, with a sequence number as its cursor. The feed here is made up,
and served by this script.
"""

import http.server
import json
import threading
import urllib.parse
import urllib.request

import polars as pl

import graphcore as gx

POSTS = ["#graphs are #fun", None, "more #graphs", "#streams of #graphs", "#streams"]


class Feed(gx.streaming.Source):
    """The position is the id of the last post, so a checkpoint resumes after it."""

    replayable = True

    def __init__(self, url):
        self.url = url

    def read(self):
        """Give the next page, or None if there is nothing new."""
        query = urllib.parse.urlencode({"after": self.position or 0})
        with urllib.request.urlopen(f"{self.url}?{query}", timeout=10) as reply:
            page = json.load(reply)
        texts = []
        for post in page["posts"]:
            self.position = post["id"]
            if isinstance(post["text"], str):
                texts.append(post["text"])
            else:
                self.reject(f"post {post['id']}", json.dumps(post), "it has no text")
        self.finished = page["closed"]
        return {"text": texts} if texts else None


class Pages(http.server.BaseHTTPRequestHandler):
    """Serves two posts at a time."""

    def do_GET(self):
        """Give those after a cursor."""
        after = int(self.path.rpartition("=")[2])
        posts = [{"id": i, "text": text} for i, text in enumerate(POSTS, 1)][after : after + 2]
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(json.dumps({"posts": posts, "closed": not posts}).encode())


def count_hashtags():
    """Give the last count of each hashtag, and the posts that were rejected."""
    server = http.server.HTTPServer(("127.0.0.1", 0), Pages)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    posts = gx.streaming.from_source(Feed(f"http://127.0.0.1:{server.server_port}/posts"))
    tags = posts.flat_map(tag=pl.col("text").str.extract_all(r"#\w+"))
    counts, rejected = {}, []
    context = gx.streaming.Context(dead_letters=rejected)
    totals = tags.update_state("tag", {"count": "count"})
    context.for_each_batch(totals, lambda batch: counts.update(batch.rows.rows()))
    context.run()
    server.shutdown()
    return counts, pl.concat(rejected)["position"].to_list()


if __name__ == "__main__":
    print(*count_hashtags())

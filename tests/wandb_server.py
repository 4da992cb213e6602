"""A loopback stand-in for the Weights & Biases server. It keeps what it is sent, and answers 503 on request."""

import gzip
import json
import re
import threading
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STORED_ARTIFACT = {"id": "a", "state": "COMMITTED", "artifactType": {"name": "model"}, "tags": [], "aliases": []}
STORED_ARTIFACT |= {"artifactSequence": {"name": "model", "project": None}, "ttlIsInherited": False}
STORED_ARTIFACT |= dict.fromkeys(["versionIndex", "ttlDurationSeconds", "historyStep", "size", "fileCount"], 0)
STORED_ARTIFACT |= dict.fromkeys(["description", "metadata", "commitHash", "updatedAt"])
STORED_ARTIFACT |= {"digest": "", "digestAlgorithm": "MANIFEST_MD5", "createdAt": ""}


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.is_down = self.fails_after_a_start = False
        self.received = []  # the path and body of every request that was answered
        self.runs = defaultdict(lambda: {"history": {}, "summary": {}, "files": {}})
        self.artifacts, self.refused_runs = [], set()

    @property
    def environment(self):
        """Every address that wandb may call is this server's."""
        addresses = ("WANDB_BASE_URL", "WANDB_X_STATS_COREWEAVE_METADATA_BASE_URL")
        return dict.fromkeys(addresses, self.url) | {"WANDB_API_KEY": "k" * 40, "no_proxy": "127.0.0.1"}

    def handle_error(self, *_):
        pass  # a client that gives up hangs up

    def graphql(self, query, variables):
        if "upsertBucket" in query:
            name = variables.get("name") or variables["id"]
            self.runs[name] |= {key: value for key, value in variables.items() if value is not None}
            self.is_down |= self.fails_after_a_start
            project = {"id": "p", "name": self.runs[name]["project"], "entity": {"id": "e", "name": "someone"}}
            bucket = {"id": name, "name": name, "displayName": self.runs[name].get("displayName"), "project": project}
            return {"upsertBucket": {"bucket": bucket, "inserted": True}}
        if "createRunFiles" in query:
            place = f"{self.url}/upload/{variables['run']}"
            files = [{"name": name, "uploadUrl": f"{place}/{name}"} for name in variables["files"]]
            return {"createRunFiles": {"runID": variables["run"], "uploadHeaders": [], "files": files}}
        if "query ArtifactByID" in query:
            return {"artifact": STORED_ARTIFACT}
        if "createArtifact(" in query:
            self.artifacts.append(variables)
            artifact = {"id": "a", "state": "COMMITTED", "artifactSequence": {"latestArtifact": None}}
            return {"createArtifact": {"artifact": artifact}}
        return (
            {"viewer": {"id": "v", "entity": "someone", "username": "someone"}}
            if "viewer" in query
            else {"project": None}
        )

    def stream(self, run, message):
        files = message.get("files") or {}
        if history := files.get("wandb-history.jsonl"):
            run["history"] |= dict(enumerate(map(json.loads, history["content"]), start=history["offset"]))
        if summary := files.get("wandb-summary.json"):
            run["summary"] = json.loads(summary["content"][-1])
        if message.get("complete"):
            run["exit_code"] = message["exitcode"]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, server, answer = self.read_body(), self.server, {}
        if server.is_down:
            server.refused_runs |= set(re.findall(rb'"name": ?"(\w+)"', body))
            return self.send_error(503)
        server.received.append((self.path, body))
        if self.path == "/graphql":
            request = json.loads(body)
            answer = {"data": server.graphql(request["query"], request.get("variables") or {})}
        elif stream := re.fullmatch(r"/files/.+/(.+)/file_stream", self.path):
            server.stream(server.runs[stream[1]], json.loads(body))
        elif upload := re.fullmatch(r"/upload/(.+?)/(.+)", self.path):
            server.runs[upload[1]]["files"][upload[2]] = body
        content = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return self.wfile.write(content)

    do_PUT = do_POST

    def read_body(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers.get("Transfer-Encoding") == "chunked" and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:size]
        return gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

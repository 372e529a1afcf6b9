"""Enough of the Hugging Face Hub, on loopback, to push and load models and data sets."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml


class StandInHub(ThreadingHTTPServer):
    """`repos` maps (kind, id) to its `files`, whether it is `private`, and perhaps the files of other `revisions`.

    `failure` is a status to answer everything with.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs = {}, {}
        self.failure = None
        threading.Thread(target=self.serve_forever, daemon=True).start()


def sha(content):
    return hashlib.sha1(content).hexdigest()


def commit_of(files):
    return sha(repr(sorted((path, sha(content)) for path, content in files.items())).encode())


def card_errors(card):
    """The Hub refuses a card whose results name a data set by anything but an id."""
    metadata = yaml.safe_load(card.split("---")[1]) if card.startswith("---") else {}
    results = [result for model in metadata.get("model-index", []) for result in model["results"]]
    types = [result["dataset"]["type"] for result in results]
    wrong = [name for name in types if not re.fullmatch(r"(?:[\w-]+/)?[\w.-]+", name, re.ASCII)]
    return [{"message": f'"dataset.type" with value "{name}" fails to match the required pattern'} for name in wrong]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def route(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if hub.failure:
            return self.reply({"error": "refused"}, hub.failure)
        if path == "/api/validate-yaml":
            errors = card_errors(json.loads(body)["content"])
            return self.reply({"errors": errors}, 400 if errors else 200)
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        if path.startswith("/blobs/"):
            hub.blobs[path[7:]] = body
            return self.reply({})
        if path.endswith("/objects/batch"):
            objects = [
                o | {"actions": {"upload": {"href": f"{hub.url}/blobs/{o['oid']}"}}}
                for o in json.loads(body)["objects"]
            ]
            return self.reply({"objects": objects})
        match = re.fullmatch(r"(?:/api)?(?:/(model|dataset)s)?/([^/]+/[^/]+)(?:/([\w-]+)/([^/]+)/?(.*))?", path)
        key = match and (match[1] or "model", match[2])
        if key not in hub.repos:
            return self.reply({"error": "Repository not found"}, 404, X_Error_Code="RepoNotFound")
        return self.in_repo(match[2], hub.repos[key], match[3], match[4], match[5], body)

    do_GET = do_HEAD = do_POST = do_PUT = route

    def create(self, request):
        kind, name = request.get("type") or "model", f"{request['organization']}/{request['name']}"
        private = request.get("private") or request.get("visibility") == "private"
        self.server.repos.setdefault((kind, name), {"files": {}, "private": private})
        self.reply({"url": f"{self.server.url}/{'datasets/' * (kind == 'dataset')}{name}"})

    def in_repo(self, name, repo, action, revision, rest, body):
        revisions = {"main": repo["files"], **repo.get("revisions", {})}
        revisions |= {commit_of(files): files for files in revisions.values()}
        files = revisions.get(revision or "main")
        if files is None:
            return self.reply({"error": "Revision not found"}, 404, X_Error_Code="RevisionNotFound")
        commit = commit_of(files)
        entries = [
            {"type": "file", "path": path, "size": len(content), "oid": sha(content)} for path, content in files.items()
        ]
        if action == "resolve" and rest in files:
            return self.reply(files[rest], ETag=f'"{sha(files[rest])}"', X_Repo_Commit=commit)
        if action == "tree" and (not rest or any(path.startswith(rest + "/") for path in files)):
            return self.reply([entry for entry in entries if entry["path"].startswith(rest)])
        if action in ("resolve", "tree"):
            return self.reply({"error": "Entry not found"}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
        if action == "paths-info":
            return self.reply([entry for entry in entries if entry["path"] in unquote(body.decode())])
        if action == "preupload":
            modes = {
                f["path"]: "lfs" if f["path"].endswith(".parquet") else "regular" for f in json.loads(body)["files"]
            }
            return self.reply(
                {"files": [{"path": p, "uploadMode": m, "shouldIgnore": False} for p, m in modes.items()]}
            )
        if action == "commit":
            self.commit(files, body)
            return self.reply({"commitOid": commit, "commitUrl": f"{self.server.url}/{name}/commit/{commit}"})
        return self.reply(
            {
                "id": name,
                "sha": commit,
                "private": repo["private"],
                "siblings": [{"rfilename": p} for p in files],
            }
        )

    def commit(self, files, body):
        for line in map(json.loads, body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                files[value["path"]] = self.server.blobs[value["oid"]]
            elif line["key"] == "deletedFile":
                del files[value["path"]]

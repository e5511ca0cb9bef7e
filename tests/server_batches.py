"""The test server's two batch APIs. Results come back in reverse order, as nothing promises any."""

import json
import re
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from email import message_from_bytes

from tests.wire import only, require


@dataclass
class Batch:
    id: str
    provider: str
    requests: dict
    metadata: dict | None
    created: float
    results: list | None = None
    expired: bool = False


class BatchDesk:
    def __init__(self, server):
        self.server = server
        self.hold = False
        """While set, no batch ends. Otherwise one ends when it is next looked at."""
        self.expires = lambda request: False
        self.after_create = lambda: None
        """Runs once a batch exists and before the client is told. It may return a Fault."""
        self.all = {}
        self._files = {}
        self._lock = threading.Lock()

    def route(self, method, path, headers, data):
        with self._lock:
            match method, path.split("/")[2:]:
                case "POST", ["files"]:
                    return self._upload(headers, data)
                case "GET", ["files", file_id, "content"]:
                    return self._files.get(file_id)
                case "POST", ["batches"]:
                    return self._create_openai(json.loads(data))
                case "POST", ["messages", "batches"]:
                    only(body := json.loads(data), "requests")
                    for row in body["requests"]:
                        only(row, "custom_id", "params")
                    return self._create("anthropic", [(row["custom_id"], row["params"]) for row in body["requests"]])
                case "GET", ["batches"] | ["messages", "batches"]:
                    provider = "anthropic" if "messages" in path else "openai"
                    listed = [self._show(batch) for batch in reversed(self.all.values()) if batch.provider == provider]
                    return {"object": "list", "data": listed, "has_more": False}
                case "GET", ["batches", batch_id] | ["messages", "batches", batch_id] if batch_id in self.all:
                    if not self.hold and self.all[batch_id].results is None:
                        self._finish(self.all[batch_id])
                    return self._show(self.all[batch_id])
                case "GET", ["messages", "batches", batch_id, "results"] if batch_id in self.all:
                    require(self.all[batch_id].results is not None, "the batch has not ended")
                    return lines(self.all[batch_id].results)
        return None

    def _upload(self, headers, data):
        form = message_from_bytes(f"content-type: {headers['content-type']}\r\n\r\n".encode() + data)
        parts = {part.get_param("name", header="content-disposition"): part for part in form.get_payload()}
        require(parts["purpose"].get_payload() == "batch", "purpose must be batch")
        require(
            parts["file"].get_filename().endswith(".jsonl") and len(data) <= 200e6, "not a .jsonl of 200 MB or less"
        )
        self._files[file_id := f"file-{len(self._files)}"] = parts["file"].get_payload(decode=True)
        return {"id": file_id, "object": "file", "purpose": "batch", "bytes": len(data), "created_at": 0}

    def _create_openai(self, body):
        only(body, "input_file_id", "endpoint", "completion_window", "metadata")
        require((body["endpoint"], body["completion_window"]) == ("/v1/chat/completions", "24h"), "bad batch")
        rows = [json.loads(line) for line in self._files[body["input_file_id"]].splitlines()]
        for row in rows:
            only(row, "custom_id", "method", "url", "body")
            require((row["method"], row["url"]) == ("POST", body["endpoint"]), "bad batch line")
        require(len({row["body"]["model"] for row in rows}) == 1, "a batch is for one model")
        return self._create("openai", [(row["custom_id"], row["body"]) for row in rows], body.get("metadata"))

    def _create(self, provider, rows, metadata=None):
        require(0 < len(rows) == len(dict(rows)) <= 50_000, "custom ids must be unique, and 50,000 at most")
        require(all(re.fullmatch(r"[\w-]{1,64}", custom_id) for custom_id, _ in rows), "bad custom_id")
        requests = {custom_id: self.server.read(provider, body, custom_id) for custom_id, body in rows}
        for seen in requests.values():
            seen.batch = True
        batch = Batch(f"batch_{len(self.all)}", provider, requests, metadata, time.time())
        self.all[batch.id] = batch
        return self._show(batch)

    def _finish(self, batch):
        batch.results = []
        for custom_id, seen in batch.requests.items():
            if self.expires(seen):
                batch.expired = True
                gone = {"response": None, "error": {"code": "batch_expired", "message": "Not run in time."}}
                row = gone if batch.provider == "openai" else {"result": {"type": "expired"}}
            else:
                fault, body = self.server.complete(seen)
                status = fault.status if fault.silence is None else 500
                if batch.provider == "openai":
                    row = {"response": {"status_code": status, "body": body}, "error": None}
                else:
                    done = {"type": "succeeded", "message": body}
                    row = {"result": done if status == 200 else {"type": "errored", "error": body}}
            batch.results.insert(0, {"custom_id": custom_id, **row})
        if batch.provider == "openai":
            for name, good in (("out", True), ("err", False)):
                rows = [row for row in batch.results if ((row["response"] or {}).get("status_code") == 200) == good]
                if rows:
                    self._files[f"{batch.id}-{name}"] = lines(rows)

    def _show(self, batch):
        ended, count = batch.results is not None, len(batch.requests)
        if batch.provider == "openai":
            out, err = (name if name in self._files else None for name in (f"{batch.id}-out", f"{batch.id}-err"))
            return {
                "id": batch.id,
                "object": "batch",
                "status": "in_progress" if not ended else "expired" if batch.expired else "completed",
                "created_at": int(batch.created),
                "metadata": batch.metadata,
                "output_file_id": out,
                "error_file_id": err,
            }
        kinds = [row["result"]["type"] for row in batch.results or ()]
        counts = {kind: kinds.count(kind) for kind in ("succeeded", "errored", "canceled", "expired")}
        return {
            "id": batch.id,
            "type": "message_batch",
            "processing_status": "ended" if ended else "in_progress",
            "created_at": datetime.fromtimestamp(batch.created, UTC).isoformat(),
            "request_counts": {"processing": 0 if ended else count, **counts},
            "results_url": f"{self.server.url}/v1/messages/batches/{batch.id}/results" if ended else None,
        }


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()

"""A model that makes the calls in a script, one a request, and keeps all that it was sent.

It speaks just enough of three streaming APIs: Anthropic's Messages, OpenAI's Responses, and Gemini.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

LAST_WORDS = "That is all."


class Step(NamedTuple):
    tool: str
    arguments: dict | str
    """A string is the input of one of OpenAI's freeform tools."""
    namespace: str | None = None


def messages_events(step, name):
    if step:
        opening = {"type": "tool_use", "id": name, "name": step.tool, "input": {}}
        content = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        opening, content = {"type": "text", "text": ""}, {"type": "text_delta", "text": LAST_WORDS}
    spent = {"usage": {"input_tokens": 0, "output_tokens": 0}}
    reply = {"id": f"msg_{name}", "type": "message", "role": "assistant", "content": []}
    yield "message_start", {"message": reply | spent | {"model": "scripted"}}
    yield "content_block_start", {"index": 0, "content_block": opening}
    yield "content_block_delta", {"index": 0, "delta": content}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": "tool_use" if step else "end_turn"}} | spent
    yield "message_stop", {}


def responses_events(step, name):
    if step is None:
        words = [{"type": "output_text", "text": LAST_WORDS}]
        item = {"type": "message", "id": name, "role": "assistant", "content": words}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "input": step.arguments}
    else:
        item = {"type": "function_call", "arguments": json.dumps(step.arguments)}
    if step:
        item |= {"call_id": name, "name": step.tool, "namespace": step.namespace}
    yield "response.output_item.done", {"item": item}
    yield "response.completed", {"response": {"id": name}}


def gemini_events(step, _):
    part = {"text": LAST_WORDS}
    if step:
        part = {"functionCall": {"name": step.tool, "args": step.arguments}}
    content = {"role": "model", "parts": [part]}
    yield None, {"candidates": [{"content": content, "finishReason": "STOP"}]}


class ScriptedModel(ThreadingHTTPServer):
    """`requests` are those that offer tools. A host makes others, as for a title."""

    def __init__(self, events, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self._events = events
        self._script = iter(script)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, request):
        step = None
        if request.get("tools"):
            self.requests.append(request)
            step = next(self._script, None)
        for kind, data in self._events(step, f"step_{len(self.requests)}"):
            heading, data = (f"event: {kind}\n", {"type": kind} | data) if kind else ("", data)
            yield f"{heading}data: {json.dumps(data)}\n\n"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(self.server.answer(request)).encode())

    def log_request(self, *_):
        pass

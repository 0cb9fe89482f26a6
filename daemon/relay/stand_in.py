"""Answers a host's opening requests as the daemon would, until a daemon is there to do it.

A host gives a server as little as a second to list its tools, and a daemon needs most of that to
start. The session, the toolsets and the instructions come from the functions that the daemon calls.
All else is in `manifest.json`, which `make reference` records from the server itself. A request
that is in any way unusual gets no answer here, and waits for the daemon.
"""

import contextlib
import json
import os
from typing import Any

from ...stores.base.refusal import Refusal
from ...tools.registry import detect
from ...watchers.footprint import Reader
from ..instructions import instructions, must_ask_for_roots
from ..settings import open_session
from .conversation import ACKNOWLEDGED, SUBSCRIPTION, Frame, as_object, encode, is_id

MANIFEST = os.path.join(os.path.dirname(__file__), "manifest.json")
GREETINGS = ("initialize", "server/discover")
LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/templates/list": "resourceTemplates",
}
"""The lists that depend on the toolsets alone, each with the field of the result that holds it."""
RESOURCES = "resources/list"
"""Only the daemon knows it, and Claude Code offers no tools until it has it. So a host that listens
for its changes is given it empty, and then told that it has changed."""

_REVISION = "io.modelcontextprotocol/protocolVersion"
_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
_CLIENT = "io.modelcontextprotocol/clientInfo"
_LIST_FLAGS = {"toolsListChanged", "promptsListChanged", "resourcesListChanged"}


class StandIn:
    def __init__(self, cwd: str, flags: dict[str, str]) -> None:
        self.refusal: str | None = None
        """What is wrong with the host's configuration."""
        self.opening: Frame | None = None
        """The first request that was answered. It settles the protocol era, for the daemon too."""
        self._results: dict[str, Frame] | None = None
        """By method. The first request decides them, and there are none if it is the daemon's."""
        self._told: set[tuple[str, ...]] = set()
        self._hears_of_resources = self._owes_resources = False
        with open(MANIFEST, "rb") as file:
            self._manifest = json.load(file)
        try:
            self._session = open_session(os.environ, cwd, **flags)
        except Refusal as refusal:
            self.refusal = refusal.one_line

    def answer(self, frame: Frame) -> bytes | None:
        if frame and "id" not in frame:
            return None
        try:
            result = self._result(frame) if _is_request(frame) else None
        except Exception:  # The daemon will meet the same fault, and has a log to put it in.
            result = None
        if result is None:
            self._results = self._results or {}
            return None
        self.opening = self.opening or frame
        return encode(id=frame["id"], result=result)

    def acknowledgement(self, request: Frame) -> bytes | None:
        """For a subscription to the lists' changes, which a host awaits before it asks for them."""
        if request.get("method") != "subscriptions/listen" or not _is_request(request):
            return None
        params = request.get("params", {})
        meta, flags = params.get("_meta", {}), as_object(params.get("notifications"))
        is_usual = (
            params.keys() == {"_meta", "notifications"}
            and self._results is not None
            and self._results is self._enveloped(meta)
            and 0 < len(flags.keys() & _LIST_FLAGS) == len(flags)
            and all(flag is True for flag in flags.values())
        )
        if not is_usual:
            return None
        self._hears_of_resources |= "resourcesListChanged" in flags
        stream = {"_meta": {SUBSCRIPTION: request["id"]}, "notifications": flags}
        return encode(method=ACKNOWLEDGED, params=stream)

    def corrections(self, subscription: Frame | None = None) -> bytes:
        """Notices of what changed before the daemon began to follow the project.

        A revision with no handshake has them only on a subscription that asked for them.
        """
        if not subscription and not self._shook_hands:
            return b""
        kinds = ["tools", "prompts"] if self._has_misled() else []
        params: Frame = {}
        if subscription:
            flags = subscription["params"]["notifications"]
            kinds += ["resources"] if self._owes_resources else []
            kinds = [kind for kind in kinds if f"{kind}ListChanged" in flags]
            params = {"_meta": {SUBSCRIPTION: subscription["id"]}}
        notices = (f"notifications/{kind}/list_changed" for kind in kinds)
        return b"".join(encode(method=notice, params=params) for notice in notices)

    def _has_misled(self) -> bool:
        with contextlib.suppress(Exception):  # A needless notice does no harm.
            return bool(self._told) and self._told != {self._toolsets()}
        return True

    @property
    def _shook_hands(self) -> bool:
        return self.opening is not None and self.opening["method"] == "initialize"

    def _result(self, request: Frame) -> Frame | None:
        method, params = request["method"], request.get("params", {})
        if method == "initialize":
            return self._shake_hands(params) if self._results is None else None
        meta = as_object(params.get("_meta"))
        if params.keys() - {"_meta"} or not is_id(meta.get("progressToken", 0)):
            return None
        if self._shook_hands:
            results = None if _REVISION in meta else self._results
        else:
            results = None if self._results == {} else self._enveloped(meta)
        if not results or method not in results:
            return None
        if method == RESOURCES:
            self._owes_resources |= self._hears_of_resources
            return results[method] if self._hears_of_resources else None
        self._results = results
        return results[method] | self._contents(method)

    def _enveloped(self, meta: Frame) -> dict[str, Frame] | None:
        return self._manifest["enveloped"].get(meta[_REVISION]) if _is_envelope(meta) else None

    def _shake_hands(self, params: Frame) -> Frame | None:
        revision, revisions = params.get("protocolVersion"), self._manifest["handshake"]
        if not isinstance(revision, str) or params.get("_meta", {}) != {}:
            return None
        if not _is_client(params.get("clientInfo")) or not _is_able(params.get("capabilities")):
            return None
        results = revisions.get(revision) or revisions[max(revisions)]
        asks_for_roots = must_ask_for_roots(self._session, params)
        self._results = {} if asks_for_roots else results  # The lists depend on what it says.
        return results["initialize"] | self._contents("initialize", asks_for_roots=asks_for_roots)

    def _contents(self, method: str, *, asks_for_roots: bool = False) -> Frame:
        names = self._toolsets()
        toolsets = [self._manifest["toolsets"][name] for name in names]
        if method in GREETINGS:
            workflows = [each["instructions"] for each in toolsets]
            text = instructions(self._session, workflows, asks_for_roots=asks_for_roots)
            return {"instructions": text}
        self._told.add(names)
        return {LISTS[method]: [item for each in toolsets for item in each[LISTS[method]]]}

    def _toolsets(self) -> tuple[str, ...]:
        if self._session.toolsets is not None:
            return self._session.toolsets
        return detect(Reader(), self._session.root)


def _is_request(frame: Frame) -> bool:
    params = frame.get("params", {})
    return (
        frame.get("jsonrpc") == "2.0"
        and is_id(frame.get("id"))
        and isinstance(frame.get("method"), str)
        and isinstance(as_object(params).get("_meta", {}), dict)
        and isinstance(params, dict)
    )


def _is_envelope(meta: Frame) -> bool:
    is_named = _CLIENT not in meta or _is_client(meta[_CLIENT])
    is_sound = isinstance(meta.get(_REVISION), str) and is_id(meta.get("progressToken", 0))
    return is_sound and is_named and _is_able(meta.get(_CAPABILITIES))


def _is_client(info: Any) -> bool:
    fields = as_object(info)
    words = [value for name, value in fields.items() if name != "icons"]
    icons = fields.get("icons", [])
    return (
        {"name", "version"} <= fields.keys()
        and all(isinstance(word, str) for word in words)
        and isinstance(icons, list)
        and all(isinstance(as_object(icon).get("src"), str) for icon in fields.get("icons", ()))
    )


def _is_able(capabilities: Any) -> bool:
    """Each capability is an object of objects, but for the flag `listChanged`."""
    groups = as_object(capabilities).values()
    return all(isinstance(each, dict) for each in (capabilities, *groups)) and all(
        isinstance(value, bool if name == "listChanged" else dict)
        for group in groups
        for name, value in group.items()
    )

"""Telling one host what changed: its list of tools, and the resources that it subscribed to.

Both protocol eras hear of the same changes. The handshake era gets plain notifications; from
2026-07-28 they travel on the host's `subscriptions/listen` streams.
"""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

import anyio
import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.exceptions import MCPError
from mcp.shared.message import SessionMessage
from mcp.shared.subscriptions import PromptsListChanged, ResourceUpdated, ToolsListChanged

from ...tools.failures import as_refusal
from ...tools.following import Detection, Names, follow, listed
from ...tools.json_form import document
from ...tools.reply import Reply
from .attachment import Attachment
from .handlers import Handlers
from .roots import Context
from .wire import Wire

_MOST_SUBSCRIPTIONS = 1000


class Notifier:
    def __init__(self, attachment: Attachment, wire: Wire) -> None:
        self._attachment = attachment
        self._call = attachment.call
        self._wire = wire
        self._resources = Handlers(attachment)
        self._bus = InMemorySubscriptionBus()
        self._listener = ListenHandler(self._bus)
        self._greeted = False
        self._subscribed: set[str] = set()
        self._listened = Counter[str]()
        self._contents: dict[str, int] = {}

    def join(
        self, server: Server[Any], when_greeted: Callable[[Context, object], Awaitable[None]] | None
    ) -> None:
        async def initialized(context: Context, params: object) -> None:
            self._greeted = True
            if when_greeted:
                await when_greeted(context, params)

        add = server.add_request_handler
        add("resources/subscribe", types.SubscribeRequestParams, self._subscribe)
        add("resources/unsubscribe", types.UnsubscribeRequestParams, self._unsubscribe)
        add("subscriptions/listen", types.SubscriptionsListenRequestParams, self._listen)
        server.add_notification_handler(
            "notifications/initialized", types.NotificationParams, initialized
        )

    async def follow_toolsets(self, names: Names) -> None:
        """Follow the project's sources from the moment that a host attaches, as they come."""
        while True:
            with self._attachment.until_moved():
                call = self._call()
                await follow(call)
                while await listed(call) == names:
                    await Detection.of(call.runtime, call.session.root).changed.wait()
            if (now := await listed(self._call())) == names:
                continue
            names = now
            await self._bus.publish(ToolsListChanged())
            await self._bus.publish(PromptsListChanged())
            if self._greeted:
                await self._notify("notifications/tools/list_changed")
                await self._notify("notifications/prompts/list_changed")

    async def follow_resources(self) -> None:
        feed = self._attachment.runtime.feed
        seen = feed.position
        while True:
            if seen == feed.position:
                await feed.grew.wait()
            seen = feed.position
            wanted = self._subscribed | (+self._listened).keys()
            self._contents = {uri: known for uri, known in self._contents.items() if uri in wanted}
            for uri, known in list(self._contents.items()):
                self._contents[uri] = await self._content(uri)
                if self._contents[uri] != known:
                    await self._bus.publish(ResourceUpdated(uri=uri))
                    if uri in self._subscribed:
                        await self._notify("notifications/resources/updated", uri=uri)

    async def _subscribe(
        self, _: Context, params: types.SubscribeRequestParams
    ) -> types.EmptyResult:
        await self._remember([params.uri])
        self._subscribed.add(params.uri)
        return types.EmptyResult()

    async def _unsubscribe(
        self, _: Context, params: types.UnsubscribeRequestParams
    ) -> types.EmptyResult:
        self._subscribed.discard(params.uri)
        return types.EmptyResult()

    async def _listen(
        self, context: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        uris = params.notifications.resource_subscriptions or []
        self._listened.update(uris)
        try:
            await self._remember(uris)
            return await self._listener(context, params)
        finally:
            self._listened -= Counter(uris)

    async def _remember(self, uris: Iterable[str]) -> None:
        for uri in uris:
            if len(self._contents) >= _MOST_SUBSCRIPTIONS:
                message = f"A host may hold {_MOST_SUBSCRIPTIONS} subscriptions at most."
                raise MCPError(types.INVALID_PARAMS, message)
            content = await self._content(uri)
            if uri not in self._subscribed:
                self._contents[uri] = content

    async def _content(self, uri: str) -> int:
        """Stands for what reading a resource gives. Going stale, or missing, is a change too."""
        call = self._call()
        await anyio.lowlevel.checkpoint()
        try:
            body = document(Reply(answer=await self._resources.resource(call, uri)))
        except Exception as error:
            return hash(as_refusal(error, "resources/read").message)
        return hash((body, *(stamp.state for stamp in call.stamps)))

    async def _notify(self, method: str, **params: str) -> None:
        notice = types.JSONRPCNotification(jsonrpc="2.0", method=method, params=params)
        await self._wire.send(SessionMessage(notice))

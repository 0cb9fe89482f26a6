"""The SDK's server for one client, built from the toolsets' declarations."""

import functools
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

import anyio
import mcp_types as types
import msgspec
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from ...stores.base.refusal import Refusal
from ...stores.base.text import clip, quoted
from ...tools.boundary import invoke, refuse
from ...tools.call import Call
from ...tools.declaration import Prompt, Resources, Tool, Toolset
from ...tools.failures import as_refusal
from ...tools.following import listed
from ...tools.json_form import document
from ...tools.registry import TOOLSETS, find_tool, offered, toolset
from ...tools.reply import Outcome, Reply
from ...tools.schemas import listed_schema
from .. import VERSION
from ..instructions import instructions
from ..paths import was_upgraded
from .attachment import Attachment
from .fixed_list import FixedList
from .roots import Context, RootsInCalls

T = TypeVar("T")

_JSON = "application/json"
_RESOURCE_NOT_FOUND = -32002
_MOST_COMPLETIONS = 100
_PROGRESS_SECONDS = 0.25
_HEARTBEAT_SECONDS = 5

_UPGRADED = (
    "groundwire was upgraded or removed while this server ran. Ask again in a moment, and if this "
    "goes on, restart the host's groundwire server."
)

Structured = Callable[[types.RequestId, str], None]
"""Takes the JSON that the answer to a request is to carry as `structuredContent`."""


async def build_server(
    attachment: Attachment,
    structured: Structured | None = None,
    fixed_list: FixedList | None = None,
    *,
    asks_for_roots: bool = False,
) -> Server[Any]:
    """A transport that writes `structuredContent` itself spares the SDK three walks over it."""
    session, handlers = attachment.session, Handlers(attachment, structured, fixed_list)
    workflows = [each.instructions for each in await handlers.toolsets()]
    server = Server(
        "groundwire",
        version=VERSION,
        instructions=instructions(session, workflows, asks_for_roots=asks_for_roots),
        on_list_tools=handlers.list_tools,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_templates,
        on_read_resource=handlers.read_resource,
        on_completion=handlers.complete,
    )
    server.add_request_handler("tools/call", types.CallToolRequestParams, handlers.call_tool)
    server.middleware.clear()  # The SDK's tracing: groundwire sends no telemetry.
    return server


class Handlers:
    def __init__(
        self,
        attachment: Attachment,
        structured: Structured | None = None,
        fixed_list: FixedList | None = None,
    ) -> None:
        self._structured = structured
        self._fixed_list = fixed_list
        self._roots = RootsInCalls(attachment)
        self._call = attachment.call
        self._settled = attachment.settled
        # A tool that is not listed may still be called: it says best what the project lacks.
        self._callable = attachment.session.toolsets or TOOLSETS
        self._public = attachment.session.public

    async def toolsets(self) -> list[Toolset]:
        await self._settled()
        return [toolset(name) for name in await listed(self._call())]

    async def list_tools(self, _: Context, __: object) -> types.ListToolsResult:
        await self._settled()
        names = await listed(self._call())
        tools = [tool for name in names for tool in _described(name, public=self._public)]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> dict[str, Any] | types.InputRequiredResult:
        await self._settled()
        try:
            if was_upgraded():
                raise Refusal("upgraded", _UPGRADED)
            tool = find_tool(params.name, self._callable, public=self._public)
        except Refusal as refusal:
            outcome = refuse(self._call(), refusal)
        else:
            if question := self._roots.question(context, params, needs_project=tool.takes_root):
                return question
            call = self._call()
            if (context.meta or {}).get("progress_token") is None:
                outcome = await invoke(tool, call, params.arguments)
            else:
                outcome = await _with_progress(context, tool, call, params.arguments)
        text = outcome.text
        if self._fixed_list:
            text = await self._fixed_list.with_news(text)
        content = [{"type": "text", "text": text}]
        result = {"content": content, "isError": outcome.failed, "resultType": "complete"}
        if outcome.data is None:
            return result
        if self._structured and context.request_id is not None:
            self._structured(context.request_id, outcome.text)
            return result
        return {**result, "structuredContent": outcome.data}

    async def list_prompts(self, _: Context, __: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(
            prompts=[
                types.Prompt(
                    name=prompt.name,
                    title=prompt.title,
                    description=prompt.description,
                    arguments=[
                        types.PromptArgument(**msgspec.structs.asdict(argument))
                        for argument in prompt.arguments
                    ],
                )
                for each in await self.toolsets()
                for prompt in each.prompts
            ]
        )

    async def get_prompt(
        self, _: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        prompts = {p.name: p for each in await self.toolsets() for p in each.prompts}
        if params.name not in prompts:
            message = (
                f"There is no prompt {quoted(params.name)}. Choose from: {', '.join(prompts)}."
            )
            raise MCPError(types.INVALID_PARAMS, message)
        prompt = prompts[params.name]
        text = types.TextContent(text=_rendered(prompt, params.arguments or {}))
        return types.GetPromptResult(
            description=prompt.description,
            messages=[types.PromptMessage(role="user", content=text)],
        )

    async def list_resources(self, _: Context, __: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=[
                types.Resource(**msgspec.structs.asdict(resource), mime_type=_JSON)
                for resources in await self._resources()
                for resource in await _or_error("resources/list", resources.listing, self._call())
            ]
        )

    async def list_templates(self, _: Context, __: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(
            resource_templates=[
                types.ResourceTemplate(
                    uri_template=each.uri,
                    name=each.name,
                    description=each.description,
                    mime_type=_JSON,
                )
                for resources in await self._resources()
                for each in resources.templates
            ]
        )

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        await self._settled()
        call = self._call()
        # The code for a missing resource changed when the handshake went.
        modern = context.protocol_version >= "2026-07-28"
        code = types.INVALID_PARAMS if modern else _RESOURCE_NOT_FOUND
        answer = await _or_error("resources/read", self.resource, call, params.uri, code=code)
        text = document(Reply(answer=answer, stamps=call.stamps))
        contents = types.TextResourceContents(uri=params.uri, mime_type=_JSON, text=text)
        return types.ReadResourceResult(contents=[contents])

    async def resource(self, call: Call, uri: str) -> msgspec.Struct:
        for resources in await self._resources():
            if any(t.uri.partition(":")[0] == uri.partition(":")[0] for t in resources.templates):
                return await resources.read(call, uri)
        raise Refusal("no_such_resource", f"There is no resource {quoted(uri)}.")

    async def complete(
        self, _: Context, params: types.CompleteRequestParams
    ) -> types.CompleteResult:
        wanted = params.ref.name if params.ref.type == "ref/prompt" else params.ref.uri
        name, typed = params.argument.name, params.argument.value[:200]
        known = (params.context and params.context.arguments) or {}
        values: Sequence[str] = ()
        for each in await self.toolsets():
            templates = each.resources.templates if each.resources else ()
            offered = [*(p.name for p in each.prompts), *(t.uri for t in templates)]
            if each.complete and wanted in offered:
                values = await _or_error(
                    "completion", each.complete, self._call(), name, typed, known
                )
        completion = types.Completion(
            values=list(values[:_MOST_COMPLETIONS]),
            total=len(values),
            has_more=len(values) > _MOST_COMPLETIONS,
        )
        return types.CompleteResult(completion=completion)

    async def _resources(self) -> list[Resources]:
        return [each.resources for each in await self.toolsets() if each.resources]


@functools.cache
def _described(name: str, *, public: bool) -> list[types.Tool]:
    return [
        types.Tool(
            name=tool.name,
            title=tool.title,
            description=tool.description,
            input_schema=listed_schema(tool),
            annotations=types.ToolAnnotations(
                read_only_hint=not tool.writes,
                destructive_hint=tool.destructive if tool.writes else None,
                # Unless told so, Codex asks for approval of each call that is not read-only.
                open_world_hint=False if tool.writes else None,
            ),
        )
        for tool in offered(name, public=public).values()
    ]


async def _with_progress(
    context: Context, tool: Tool, call: Call, arguments: dict[str, Any] | None
) -> Outcome:
    async def report() -> None:
        """Progress counts seconds: a call's phases have no common total, and it must only rise."""
        began = told_at = anyio.current_time()
        told = None
        while True:
            await anyio.sleep(_PROGRESS_SECONDS)
            now, doing = anyio.current_time(), call.doing or tool.title
            if doing != told or now - told_at > _HEARTBEAT_SECONDS:
                await context.session.report_progress(round(now - began, 2), None, clip(doing, 200))
                told, told_at = doing, now

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(report)
        outcome = await invoke(tool, call, arguments)
        tasks.cancel_scope.cancel()
    return outcome  # pyright: ignore[reportPossiblyUnboundVariable]


def _rendered(prompt: Prompt, given: dict[str, str]) -> str:
    values = {name: clip(value.strip(), 2000) for name, value in given.items() if value.strip()}
    try:
        for argument in prompt.arguments:
            if argument.required and argument.name not in values:
                raise Refusal("invalid_argument", f"{prompt.name} needs `{argument.name}`.")
        return prompt.render(values)
    except Refusal as refusal:
        raise MCPError(types.INVALID_PARAMS, refusal.message) from None


async def _or_error(
    doing: str, work: Callable[..., Awaitable[T]], *args: object, code: int = types.INVALID_PARAMS
) -> T:
    """Outside tool calls, MCP has no way to fail but a protocol error."""
    try:
        return await work(*args)
    except Exception as error:
        refusal = as_refusal(error, doing)
        code = types.INTERNAL_ERROR if refusal.reason == "internal_error" else code
        data = msgspec.to_builtins({"reason": refusal.reason, **refusal.details})
        raise MCPError(code, refusal.message, data) from None

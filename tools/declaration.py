"""How a tool is declared. Its schema, validation, command and manual entry all come from this.

    class Greet(Arguments, frozen=True):
        name: Annotated[str, about("Who to greet")]

    def greeting_text(answer: Greeting, arguments: Greet) -> Lines:
        yield line("Hello, ", Styled(answer.name, "name"))

    @tool("Greet someone", text=greeting_text)
    async def greet(call: Call, arguments: Greet) -> Greeting:
        '''Say hello. Then call `farewell`.'''

The function's name is the tool's, and its docstring is the description that a model reads.
"""

import typing
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import msgspec

from ..stores.base.runtime import Runtime
from ..stores.base.source import Source
from .call import Call
from .text.lines import Line


class Arguments(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A tool's arguments. A string is limited to 2,000 characters unless it sets `max_length`."""


class Answer(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An answer or a part of one. The boundary adds `freshness` and `next_cursor`."""


def about(description: str) -> msgspec.Meta:
    return msgspec.Meta(description=description)


A = TypeVar("A", bound=Arguments)
R = TypeVar("R", bound=msgspec.Struct)


class Red(msgspec.Struct, Generic[R], frozen=True):
    """A whole answer whose verdict is no: a gate that fails, or a file that has errors.

    Its text opens with `message`, which the tool's own lines need not repeat.
    """

    reason: str
    message: str
    answer: R


Handler = Callable[[Call, A], Awaitable[R | Red[R]]]
Text = Callable[[R, A], Iterable[Line]]


class Tool(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    title: str
    description: str
    arguments: type[Arguments]
    handler: Handler[Any, Any]
    text: Text[Any, Any]
    text_defaults: Mapping[str, object]
    """Arguments whose default is another in the text form, such as a search's `limit`."""
    writes: bool
    """Whether it changes files in the project, or runs project code that may."""
    destructive: bool
    """Whether what it writes can replace something that the user recorded."""
    repeatable: bool
    """Whether a cursor may run it again. If not, a long answer is kept for its later parts."""
    takes_root: bool = False
    """Whether it reads the project, and so takes `root`. The registry sets it, by toolset."""


def tool(
    title: str,
    *,
    text: Text[R, A],
    text_defaults: Mapping[str, object] | None = None,
    writes: bool = False,
    destructive: bool = False,
    repeatable: bool = True,
) -> Callable[[Handler[A, R]], Tool]:
    def declare(handler: Handler[A, R]) -> Tool:
        _, arguments = handler.__code__.co_varnames[:2]
        return Tool(
            name=handler.__name__,
            title=title,
            description=" ".join((handler.__doc__ or "").split()),
            arguments=typing.get_type_hints(handler)[arguments],
            handler=handler,
            text=text,
            text_defaults=text_defaults or {},
            writes=writes,
            destructive=destructive,
            repeatable=repeatable and not writes,
        )

    return declare


class PromptArgument(msgspec.Struct, frozen=True):
    name: str
    description: str
    required: bool = False


class Prompt(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    title: str
    description: str
    arguments: Sequence[PromptArgument] = ()
    render: Callable[[Mapping[str, str]], str]
    """Gives the user message. Required arguments are present, and empty ones are left out."""


class Resource(msgspec.Struct, frozen=True):
    """A JSON resource, or a family of them where `uri` is a template."""

    uri: str
    name: str
    description: str | None = None


class Resources(msgspec.Struct, frozen=True, kw_only=True):
    """A toolset's resources. A subscribed one is read again after each event in the feed."""

    templates: Sequence[Resource]
    listing: Callable[[Call], Awaitable[Sequence[Resource]]]
    read: Callable[[Call, str], Awaitable[msgspec.Struct]]


class Toolset(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    tools: Sequence[Tool]
    instructions: str = ""
    """Its workflow, for the server's instructions."""
    prompts: Sequence[Prompt] = ()
    resources: Resources | None = None
    complete: Callable[[Call, str, str, Mapping[str, str]], Awaitable[Sequence[str]]] | None = None
    """Completes an argument of a prompt or template: its name, the text so far, the others."""
    sources: Callable[[Call], Awaitable[Sequence[Source]]] | None = None
    """The client's sources, which are followed from when it attaches. It must not fetch."""
    resume: Callable[[Runtime], Awaitable[None]] | None = None
    """Takes up an earlier daemon's work when a daemon starts."""

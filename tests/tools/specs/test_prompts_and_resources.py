import json
import re

import pytest
from groundwire.tools.arguments import read_arguments
from groundwire.tools.registry import find_tool
from support import write
from support.host import Sandbox
from support.upstream import clause, language

TEMPLATE = "tc39://{spec}/{edition}/{id}"
VALUES = {
    "id": 'a "quoted"\nname',
    "query": "pipeline",
    "esid": "sec-tonumber",
    "spec": "402",
    "edition": "es2025",
    "from": "es2024",
    "to": "main",
    "stage": "2",
    "direction": "in",
    "search_steps": "True",
    "include_cross_spec": "false",
}


@pytest.fixture(scope="module")
def host(tmp_path_factory, small_upstream):
    with Sandbox(tmp_path_factory.mktemp("prompts")) as sandbox:
        for spec, edition in (("262", "es2024"), ("262", "es2025"), ("402", "es2026")):
            small_upstream.clone(f"ecma{spec}", sandbox.vendor / f"ecma{spec}-{edition}", edition)
        odd = clause("sec-%bad%.prototype", "%Bad%.prototype"), clause("a/b", "Slash")
        write(sandbox.project, {"spec.html": language(*odd)})
        yield sandbox.attach()


def error(host, method, **params):
    return host.response(host.send(method, **params))["error"]


def read(host, uri):
    (contents,) = host.request("resources/read", uri=uri)["contents"]
    assert contents["mimeType"] == "application/json"
    return json.loads(contents["text"])


def test_every_call_that_a_prompt_scripts_is_one_that_its_tool_takes(host):
    prompts = host.request("prompts/list")["prompts"]
    assert len(prompts) == 7
    for prompt in prompts:
        given = {argument["name"]: VALUES[argument["name"]] for argument in prompt["arguments"]}
        (message,) = host.request("prompts/get", name=prompt["name"], arguments=given)["messages"]
        passed = set()
        for tool, text in re.findall(r"`(\w+)` with (\{.*?\})", message["content"]["text"]):
            read_arguments(tool, find_tool(tool).arguments, json.loads(text))
            passed.update(str(value).lower() for value in json.loads(text).values())
        assert passed == {value.lower() for value in given.values()}, prompt["name"]


@pytest.mark.parametrize(
    ("name", "arguments", "named"),
    [
        ("explain-clause", {}, "`id`"),
        ("test262-for-feature", {"query": " "}, "`esid`"),
        ("find-and-read", {"query": "sort", "search_steps": "perhaps"}, "true or false"),
    ],
)
def test_a_prompt_names_what_it_lacks(host, name, arguments, named):
    assert named in error(host, "prompts/get", name=name, arguments=arguments)["message"]


@pytest.mark.parametrize(
    ("uri", "id", "edition"),
    [
        ("tc39://262/es2025/sec-tonumber", "sec-tonumber", "es2025"),
        ("tc39://262/2024/ToFlag", "sec-toflag", "es2024"),
        ("tc39://ecma262/current/2.1", "sec-tonumber", "es2025"),
        ("tc39://402/latest/CompareStrings", "sec-comparestrings", "es2026"),
        ("tc39://262/local/sec-%25bad%25.prototype", "sec-%bad%.prototype", "local"),
        ("tc39://262/local/sec-%bad%.prototype", "sec-%bad%.prototype", "local"),
        ("tc39://262/local/a%2Fb", "a/b", "local"),
    ],
)
def test_a_resource_is_the_clause(host, uri, id, edition):
    resource = read(host, uri)
    assert resource == host.ask("clause_get", id=id, spec=resource["spec"], edition=edition)


@pytest.mark.parametrize(
    ("uri", "reason"),
    [
        ("tc39://262/es2025/ToNumbr", "no_such_clause"),
        ("tc39://262/es2025/__proto__", "no_such_clause"),
        ("tc39://262/es2025", "no_such_resource"),
        ("tc39://262/es2025/" + "x" * 100_000, "no_such_resource"),
        ("tc39://263/es2025/ToNumber", "invalid_argument"),
    ],
    ids=lambda value: value[:40],
)
def test_a_missing_resource(host, uri, reason):
    failure = error(host, "resources/read", uri=uri)
    assert failure["data"]["reason"] == reason
    assert len(failure["message"]) < 400


def test_every_listed_resource_can_be_read(host):
    (template,) = host.request("resources/templates/list")["resourceTemplates"]
    assert template["uriTemplate"] == TEMPLATE
    listed = {each["uri"]: each["name"] for each in host.request("resources/list")["resources"]}
    assert listed["tc39://402/es2026/collator-objects"] == "2 Collator Objects"
    assert len(listed) == 3 + 3 + 2 + 3
    for uri, name in listed.items():
        assert "{number} {title}".format(**read(host, uri)["meta"]) == name


@pytest.mark.parametrize(
    ("name", "typed", "others", "values"),
    [
        ("id", "ToN", {}, ["sec-tonumber"]),
        ("id", "sec-to", {"edition": "2024"}, ["sec-tonumber", "sec-toflag"]),
        ("id", "co", {"spec": "402"}, ["collator-objects", "sec-comparestrings", "scope"]),
        ("id", "bool", {"spec": "4", "edition": "es20"}, ["sec-toboolean"]),
        ("edition", "", {}, ["latest", "es2025", "es2024", "local"]),
        ("edition", "ES", {"spec": "402"}, ["es2026", "latest"]),
        ("spec", "4", {}, ["402"]),
        ("query", "a", {}, []),
    ],
)
def test_completion(host, name, typed, others, values):
    for ref in (
        {"type": "ref/prompt", "name": "explain-clause"},
        {"type": "ref/resource", "uri": TEMPLATE},
    ):
        argument, context = {"name": name, "value": typed}, {"arguments": others}
        answer = host.request("completion/complete", ref=ref, argument=argument, context=context)
        assert answer["completion"]["values"] == values

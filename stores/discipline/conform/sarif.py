"""SARIF 2.1.0: other linters' suppressions in, conform's findings out."""

import posixpath
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec
from msgspec import Struct, field

from ...base.files import write_atomically
from ..formats import from_json, pretty_json
from .rules import RULES, Finding, Suppression

REPORT = "target/conform/report-typescript.sarif"


class _Node(Struct, frozen=True, rename="camel"):
    pass


class _Artifact(_Node, frozen=True):
    uri: str | None = None


class _Region(_Node, frozen=True):
    start_line: int = 0


class _Physical(_Node, frozen=True):
    artifact_location: _Artifact = _Artifact()
    region: _Region = _Region()


class _Location(_Node, frozen=True):
    physical_location: _Physical = _Physical()


class _Silencing(_Node, frozen=True):
    justification: str | None = None


class _Result(_Node, frozen=True):
    rule_id: str | None = None
    locations: tuple[_Location, ...] | None = None
    suppressions: tuple[_Silencing, ...] | None = None


class _Driver(_Node, frozen=True):
    name: str = "unknown"


class _Tool(_Node, frozen=True):
    driver: _Driver = _Driver()


class _Run(_Node, frozen=True):
    tool: _Tool = field(default_factory=_Tool)
    results: tuple[_Result, ...] | None = None


class _Log(_Node, frozen=True):
    runs: tuple[_Run, ...]


def parse_suppressions(name: str, data: bytes, root: str) -> list[tuple[str, Suppression]]:
    """Each suppressed result, with its file."""
    found: list[tuple[str, Suppression]] = []
    for run in from_json(name, data, _Log).runs:
        for result in run.results or ():
            if not (result.rule_id and result.locations and result.suppressions):
                continue
            place = result.locations[0].physical_location
            if place.artifact_location.uri is None:
                continue
            reasons = ((each.justification or "").strip() for each in result.suppressions)
            reason = next(filter(None, reasons), None)
            line, tool = place.region.start_line, run.tool.driver.name
            file = file_named_by(place.artifact_location.uri, root)
            found.append((file, Suppression(line, result.rule_id, tool, reason)))
    return found


def file_named_by(uri: str, root: str) -> str:
    """ESLint writes absolute `file:` URIs, which would tie a baseline to one machine."""
    if "://" in uri and not uri.startswith("file://"):
        return uri
    return posixpath.normpath(unquote(uri.removeprefix("file://"))).removeprefix(f"{root}/")


def render_report(findings: Iterable[Finding]) -> bytes:
    rules = [{"id": rule.id, "shortDescription": {"text": rule.purpose}} for rule in RULES]
    # Code-scanning services know earlier results by this driver and its fingerprint key.
    driver = {"name": "vibevm-conform", "version": "0.1.0", "rules": rules}
    return pretty_json(
        {
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{"tool": {"driver": driver}, "results": list(map(_result, findings))}],
        }
    )


def write_report(path: Path, packed: bytes) -> None:
    """A worker's job. The findings come as MessagePack, which is far quicker than a pickle."""
    findings = msgspec.msgpack.decode(packed, type=list[Finding])
    write_atomically(path, render_report(findings), durable=False)


def _result(finding: Finding) -> dict[str, object]:
    place = {
        "artifactLocation": {"uri": quote(finding.file, safe="/:@+,=$&()")},
        "region": {"startLine": max(finding.line, 1)},
    }
    acknowledged = finding.justification is not None
    result: dict[str, object] = {
        "ruleId": finding.rule,
        "level": "error",
        "message": {"text": finding.message},
        "partialFingerprints": {"vibevmConform/v1": finding.fingerprint},
        "locations": [{"physicalLocation": place}],
        "properties": {
            "vibevmConform/evidence": finding.evidence,
            "vibevmConform/status": "deviation-acknowledged" if acknowledged else "live",
        },
    }
    if acknowledged:
        result["suppressions"] = [{"kind": "inSource", "justification": finding.justification}]
    return result

"""The oracle's answers as lines of text."""

from collections.abc import Iterator, Mapping
from typing import Any


def query_lines(query: str, file: str, answer: Mapping[str, Any]) -> Iterator[str]:
    match query:
        case "validate":
            yield from _validation(file, answer)
        case "scope":
            if answer.get("cell"):
                yield f"cell {answer['cell']}, seam {answer['seam_file']}"
            yield from (f"branded {b['name']} ({b['seam']})" for b in answer.get("branded", ()))
            yield from _names(answer["symbols"], answer["total"])
        case "complete":
            yield from _names(answer["entries"], answer["total"])
        case _:
            yield from filter(None, (answer["display"], answer["documentation"]))


def _validation(file: str, answer: Mapping[str, Any]) -> Iterator[str]:
    for each in (*answer.get("config_errors", ()), *answer["diagnostics"]):
        place = f"{each.get('file', file)}:{each['line']}:{each['character']}"
        yield f"{place} {each['category']} TS{each['code']}: {each['message']}"
    findings = answer.get("conform_findings", ())
    for each in findings:
        standing = "".join(f" [{key}]" for key in ("baselined", "acknowledged") if each.get(key))
        yield f"{file}:{each['line']} {each['rule']}{standing}: {each['message']}"
    yield from (f"advice: {advice}" for advice in answer.get("advice", ()))
    yield from filter(None, [answer.get("not_checked")])
    yield f"{file}: diagnostics {len(answer['diagnostics'])}, findings {len(findings)}"


def _names(names: list[Mapping[str, Any]], total: int) -> Iterator[str]:
    for name in names:
        unsafe = "  [unsafe: any]" if name.get("unsafe") else ""
        yield f"{name['name']} [{name['kind']}] {name['type_text']}".rstrip() + unsafe
    if total > len(names):
        yield f"and {total - len(names):,} more"

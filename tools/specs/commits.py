"""How the answers of `spec_history` give a commit, and say what hides the rest."""

from ...stores.base.text import clip
from ...stores.specs.editions.edition import Edition
from ...stores.specs.editions.names import slot_of
from ...stores.specs.history.log import LoggedCommit
from ..call import Call
from ..declaration import Answer
from .editions import library


class CommitRow(Answer, frozen=True, kw_only=True):
    sha: str
    short_sha: str
    date: str
    """When it was written."""
    landed: str | None = None
    """When it was committed, where that was on another day."""
    author: str
    subject: str
    tag: str | None = None
    pull_request: int | None = None


def commit_row(commit: LoggedCommit) -> CommitRow:
    return CommitRow(
        sha=commit.id,
        short_sha=commit.id[:8],
        date=commit.authored,
        landed=commit.committed if commit.committed[:10] != commit.authored[:10] else None,
        author=clip(commit.author, 100),
        subject=clip(commit.subject, 300),
        tag=commit.tag,
        pull_request=commit.pull_request,
    )


def why_no_commits(edition: Edition) -> str:
    if edition.folder is None:
        slot = slot_of(edition.spec, edition.edition)
        return f"A snapshot has no commits. Run `{slot.command} --history`."
    if edition.git_problem:
        return f"The commits could not be read: {edition.git_problem}"
    return f"{edition.folder} is not a git checkout with a commit, so it has no history."


async def deepening(call: Call, *editions: Edition) -> str:
    """`Run …`, with the commands that give these editions their past."""
    sources = library(call, fetch=False)
    commands = [await sources.deepening(each.folder) for each in editions if each.folder]
    return f"Run {' and '.join(f'`{command}`' for command in dict.fromkeys(commands))}."


async def cut_short(call: Call, edition: Edition, cut_at: LoggedCommit) -> str:
    missing = f"The checkout is shallow: changes up to {cut_at.committed[:10]} are not in it."
    return f"{missing} {await deepening(call, edition)}"

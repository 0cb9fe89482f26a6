"""What each system's file events need: a few recursive watches on macOS, and polling on the
Windows drives of WSL."""

import os
import resource
import sys
from collections import Counter
from collections.abc import Collection, Iterator

# FSEvents restarts its stream for each path added, and costs nothing for the folders below one.
# inotify is the reverse: a recursive watch there would take one for each folder of node_modules.
RECURSIVE = sys.platform == "darwin"

_MOST_ROOTS = 64
# With more paths than about a tenth of the open-file limit, FSEvents closes descriptor 0.
_DESCRIPTORS_PER_ROOT = 20
_WINDOWS_FILE_SYSTEMS = ("9p", "drvfs", "virtiofs")


def real_paths(directories: Collection[str]) -> frozenset[str]:
    """As FSEvents reports them. One whose parent is among them costs a single `lstat`."""
    real: dict[str, str] = {}
    for directory in sorted(directories, key=len):
        parent, name = os.path.split(directory)
        is_plain = parent in real and not os.path.islink(directory)
        real[directory] = (
            os.path.join(real[parent], name) if is_plain else os.path.realpath(directory)
        )
    return frozenset(real.values())


def covering_roots(directories: Collection[str], occupied: Collection[str]) -> list[str]:
    """The outermost directories, those that cover the most first.

    Loads look for files in every folder above a project, and to watch those would be to watch the
    user's other projects. So a folder above another counts only if something in it was read, which
    is what `occupied` says. The home directory and those above it never do.
    """
    home = os.path.realpath(os.path.expanduser("~"))
    above = {parent for directory in directories for parent in _above(directory)}
    fit = {each for each in directories if each in occupied or each not in above}
    fit -= {"/", home, *_above(home)}
    covered = Counter(min(fit.intersection((each, *_above(each))), key=len) for each in fit)
    return [root for root, _ in covered.most_common()]


def most_roots() -> int:
    """How many paths one FSEvents stream can safely be given."""
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _MOST_ROOTS if soft < 0 else min(_MOST_ROOTS, soft // _DESCRIPTORS_PER_ROOT)


def needs_polling(directories: Collection[str]) -> bool:
    """Under WSL, inotify works on Linux's own disks, and is silent about what Windows writes."""
    if "microsoft" not in os.uname().release.lower():
        return False
    import psutil

    mounts = psutil.disk_partitions(all=True)
    drives = tuple(f"{m.mountpoint}/" for m in mounts if m.fstype in _WINDOWS_FILE_SYSTEMS)
    return any(f"{directory}/".startswith(drives) for directory in directories)


def _above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path

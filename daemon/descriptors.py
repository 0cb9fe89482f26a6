"""Room for open files, in each process that serves for long."""

import resource

_WANTED = 8192


def allow_descriptors() -> None:
    """macOS starts a process with room for 256, and each host, child and history takes several."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = _WANTED if hard == resource.RLIM_INFINITY else min(hard, _WANTED)
    if 0 <= soft < most:
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))

"""What a relay starts: `python -m groundwire.daemon.server.start FOLDER LOCK LISTENER`."""

import gc
import os
import sys


def main(folder: str, *descriptors: str) -> None:
    gc.disable()  # Importing the SDK makes a great many objects, and no garbage.

    from ...stores.base.refusal import Refusal
    from ..settings import read_settings
    from .process import run_daemon

    try:
        settings = read_settings(os.environ, os.getcwd())
    except Refusal:  # The relay that started us is told of its mistake when it attaches.
        settings = read_settings({"GROUNDWIRE_HOME": os.getcwd()}, os.getcwd())
    run_daemon(folder, [int(number) for number in descriptors], settings, on_demand=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

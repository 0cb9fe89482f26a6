"""`python -m groundwire.daemon` is the `groundwire` command, wherever its script was put."""

from .entry import main

main()

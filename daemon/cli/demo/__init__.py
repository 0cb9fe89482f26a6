"""The guided run: one scene per toolset, played through the real relay and daemon."""

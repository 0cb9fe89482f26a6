"""The stated limits. Each is refused quickly and by name.

The limit on a source file's size is `watchers.footprint.MAX_FILE_BYTES`, where files are read.
"""

MAX_MESSAGE_BYTES = 16 * 1024 * 1024
MAX_MESSAGE_VALUES = 100_000
MAX_NESTING = 200
MAX_LIST_ITEMS = 200
MAX_QUERY_CHARACTERS = 2000
MAX_ANSWER_BYTES = 32_000
# VS Code diverts a result of over 8,192 bytes to a file.
MAX_TEXT_BYTES = 8_000

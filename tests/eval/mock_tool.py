"""A mock business tool: `mock_tool.py NAME`, with the arguments as JSON on stdin.

It runs in a trial's working folder, beside which lie its records and the log of its calls.
"""

import json
import sys


def main() -> None:
    name, arguments = sys.argv[1], json.load(sys.stdin)
    with open("../records.json") as file:
        tool = json.load(file)[name]
    key = str(arguments.get(tool["key"], "")).strip().lower()
    output = tool["records"].get(key)
    with open("../received.jsonl", "a") as log:
        print(json.dumps({"tool": name, "args": arguments, "ok": output is not None}), file=log)
    if output is None:
        sys.exit(tool["error"])
    print(json.dumps(output))


if __name__ == "__main__":
    main()

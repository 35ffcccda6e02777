"""One call of a built-in tool, through `wfrun call`."""

import json


def attempt(wf, tool, args, code, env=None):
    inputs = wf.outside / "arguments.json"
    inputs.write_text(json.dumps(args, default=str))
    return wf("call", tool, "--inputs", inputs, "--allow", tool, code=code, env=env)


def call(wf, tool, env=None, **args):
    """The tool's output."""
    return attempt(wf, tool, args, 0, env).json


def failure(wf, tool, env=None, **args):
    """What a user is told when the tool fails, with its white space made single spaces."""
    return " ".join(attempt(wf, tool, args, 1, env).stderr.split())

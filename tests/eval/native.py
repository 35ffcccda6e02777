"""Tools as native functions, for the arms that ask the model without wfrun."""

import json
import re

from trial import Record


def function_name(tool: str) -> str:
    return re.sub(r"[^\w-]", "_", tool)


def function(tool: str, description: str, parameters: Record) -> Record:
    declared = {"name": function_name(tool), "description": description, "parameters": parameters}
    return {"type": "function", "function": declared}


def arguments_of(call: Record) -> Record | None:
    """None unless they are a JSON object."""
    try:
        arguments = json.loads(call["function"]["arguments"] or "{}")
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None

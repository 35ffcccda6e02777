"""What a scripted model writes when it plans."""

ODD_VALUES = [
    "${{ env.HOME }}",
    "$${{ 1 }} $$${{",
    "{{ inputs.any }} ${inputs.any} $${steps.a} {{{ run.id }}}",
    "- a: [b] # c\n\n  'd' \"e\" \\ \x7f\x85\u2028\uffff \0 \n",
    "null",
    "",
    {"${{ key }}": ["it's }} \\n\n\0", 1.5, None], "<<": {"$from": 1}},
]


def call(name, tool, **args):
    return {"id": name, "tool": tool, "args": args}


def ref(text):
    return {"$from": text}


def plan(*steps):
    return {"steps": list(steps)}

"""Seeded random workflows give what a plain reading gives, at any --jobs and across kills."""

import os
import random
import signal

import pytest
from places import BUILD


class Graph:
    """Builds steps, and works out beside each what it must give and which effects it has."""

    def __init__(self, seed):
        self.rand, self.count, self.effects = random.Random(seed), 0, []
        self.steps, self.values = self.block({}, depth=0)

    def block(self, visible, depth):
        steps, own = [], {}
        for _ in range(self.rand.randint(2, 4) if depth else 12):
            self.count += 1
            name = f"s{self.count}"
            step, own[name] = self.step(name, {**visible, **own}, depth)
            steps.append({"id": name, **step})
        return steps, own

    def step(self, name, visible, depth):
        """The step, and its output; None when it is skipped."""
        kind = self.rand.choice(["set", "read", "effect", "items", "rounds", "skip", "group"])
        if kind == "group" and depth < 2:
            steps, own = self.block(visible, depth + 1)
            terms = " + ".join(f"(steps.{inner}.output ?? 2)" for inner in own)
            total = sum(value or 2 for value in own.values())
            return {"steps": steps, "output": f"${{{{ {terms} }}}}"}, total
        terms, value = ["1"], 1
        for source in self.rand.sample(sorted(visible), min(len(visible), self.rand.randint(0, 2))):
            guarded = self.rand.random() < 0.7
            terms.append(f"(steps.{source}.output{' ?? 5' if guarded else ''})")
            given = 5 if guarded and visible[source] is None else visible[source]
            value = None if None in (value, given) else value + given
        total = " + ".join(terms)
        read = {"tool": "number", "with": {"n": f"${{{{ {total} }}}}"}}
        if kind == "skip":
            return {**read, "when": "${{ 1 > 2 }}"}, None
        if kind == "effect":
            self.effects += [f"{name} {value}"] if value else []
            return {"tool": "effect", "with": {**read["with"], "name": name}}, value
        if kind == "rounds":
            again = {"n": f"${{{{ (previous ?? 0) + {total} }}}}"}
            return {**read, "with": again, "repeat": {"max": 3}}, value and value * 3
        if kind == "items":
            items = {"id": f"{name}i", "for_each": [1, 1, 2], "tool": "number"}
            items["with"] = {"n": f"${{{{ item * ({total}) }}}}"}
            output = f"${{{{ sum(steps.{name}i.output) ?? 9 }}}}"
            return {"steps": [items], "output": output}, value * 4 if value else 9
        return (read if kind == "read" else {"set": read["with"]["n"]}), value

    def workflow(self):
        number = {"type": "integer"}
        tool = {"params": {"n": number, "name": {"default": ""}}, "returns": number}
        line = '"$PARAM_name $PARAM_n"'
        effect = f"grep -qxF {line} ledger.txt || echo {line} >> ledger.txt; echo $PARAM_n"
        return {
            "name": "random",
            "allow": ["effect"],
            "tools": [
                {**tool, "name": "number", "risk": "read", "shell": "echo $PARAM_n"},
                {**tool, "name": "effect", "risk": "write", "idempotent": True, "shell": effect},
            ],
            "steps": self.steps,
            "outputs": {name: f"${{{{ steps.{name}.output ?? null }}}}" for name in self.values},
        }


@pytest.mark.parametrize("seed", range(6))
def test_outputs_and_effects_are_the_same_at_any_jobs_and_across_kills(wf, seed):
    graph = Graph(seed)
    wf.write("flow.yaml", graph.workflow())
    for jobs in (1, 3, 32):
        wf.write("ledger.txt")
        assert wf("flow.yaml", "--jobs", jobs).json == graph.values
        assert wf.ledger == graph.effects

    wf.write("ledger.txt")
    rand = random.Random(seed)
    fault = {
        "LD_PRELOAD": BUILD / "tests/write_faults.so",
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "WRITE_FAULT": "kill",
        "WRITE_FAULT_MARK": wf.outside / "killed",
    }
    command = ("flow.yaml", "--id", "killed")
    for _ in range(4):
        result = wf(*command, code=None, env={**fault, "WRITE_FAULT_AT": rand.randint(20, 150)})
        assert result.code in (0, -signal.SIGKILL), result.stderr
    assert wf.outside.joinpath("killed").exists()
    assert wf(*command).json == graph.values
    assert wf.ledger == graph.effects

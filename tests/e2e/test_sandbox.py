"""`sandbox` holds a tool to its paths, and off the network."""

import pytest


@pytest.fixture
def confined(wf):
    """Runs a script in a sandbox. Skips where the system cannot give one."""

    def run(script, sandbox, code=0):
        tool = {"name": "t", "risk": "read", "shell": script, "sandbox": sandbox}
        steps = [{"id": "s", "tool": "t"}]
        outputs = {"said": "${{ steps.s.output }}"}
        wf.write("flow.yaml", {"name": "f", "tools": [tool], "steps": steps, "outputs": outputs})
        result = wf("flow.yaml", code=None)
        if "this system cannot" in result.stderr:
            pytest.skip(result.stderr)
        assert result.code == code, result.stderr
        return result

    return run


def test_listed_paths_and_artifacts_are_open(wf, confined):
    wf.write("in/a", "hello")
    wf.write("out/old")
    script = 'cp in/a out/b && rm out/old && cp in/a "$WFRUN_ARTIFACTS" && cat out/b'
    assert confined(script, {"read": ["in"], "write": ["out"]}).json == {"said": "hello"}


@pytest.mark.parametrize("script", ["cat private", "echo x > in/a", "touch new", "ls .wfrun"])
def test_other_paths_are_closed(wf, confined, script):
    wf.write("in/a", "hello")
    wf.write("private", "secret")
    assert "Permission denied" in confined(script, {"read": ["in"]}, code=1).stderr
    assert wf.read("in/a") == "hello" and not wf.exists("new")


@pytest.mark.parametrize(("sandbox", "said"), [({"read": []}, "no"), ({"network": True}, "yes")])
def test_the_network_must_be_asked_for(confined, api, sandbox, said):
    script = f"bash -c ': > /dev/tcp/127.0.0.1/{api.port}' && echo yes || echo no"
    assert confined(script, sandbox).json == {"said": said}


def test_mktemp_works(confined):
    script = 'f=$(mktemp) && echo hi > "$f" && cat "$f" && rm "$f"'
    assert confined(script, {"network": True}).json == {"said": "hi"}


def test_a_missing_path_is_named(confined):
    assert "/gone' of `sandbox.read`" in confined("true", {"read": ["gone"]}, code=1).stderr

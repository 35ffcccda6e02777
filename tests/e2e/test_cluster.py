"""`queue` and `wfrun worker`, against a real Temporal server."""

import os
import signal
import sqlite3
import ssl
import statistics
import time
from collections import Counter
from contextlib import closing

import pytest
from commit_proxy import CommitProxy
from documents import png
from driver import is_alive, wait_until
from fleet import Fleet, Temporal, bucket, tls_front
from http_apis import OAuthApi
from plans import call, plan, ref
from servers import Call, ModelServer, RecordingServer, Response, tls_context
from test_apis import PETS, Shop
from test_guide import held_to, made
from test_guide_limits import EXTEND, GET, agent
from wire_rules import files_in

pytestmark = pytest.mark.skipif(
    "WFRUN_CLUSTER_TOOLS" not in os.environ, reason="`make test-cluster` runs the cluster's tests"
)
long = pytest.mark.skipif(
    not os.environ.get("WFRUN_CLUSTER_LONG"), reason="`make test-cluster LONG=1` runs it"
)
QUICK_LOSS = {"WFRUN_HEARTBEAT_TIMEOUT": "5s"}
SMALL = {"WFRUN_CONTEXT_TOKENS": "8000"}
ALLOW = ("--allow", "write")
ONE_EFFECT = """
    steps: [{id: a, tool: ledger, with: {line: a}, queue: QUEUE}]
    outputs: {said: "${{ steps.a.output }}"}
"""


@pytest.fixture(scope="module")
def temporal(tmp_path_factory):
    server = Temporal(tmp_path_factory.mktemp("temporal"))
    yield server
    server.kill()


@pytest.fixture
def fleet(wf, temporal):
    return Fleet(wf, temporal)


def test_a_secret_of_the_run_reaches_a_worker_and_stays_out_of_its_log(wf, fleet):
    flow = fleet.flow("""
        inputs: {password: string}
        tools:
          - name: tell
            risk: read
            params: {password: string}
            shell: 'echo "$PARAM_password ${#PARAM_password}" >&2; exit 1'
        steps: [{tool: tell, with: {password: "${{ inputs.password }}"}, queue: QUEUE}]
    """)
    worker = fleet.worker()
    assert "[secret] 15" in wf(flow, "password=hunter2-hunter2", code=1).stderr
    assert "hunter2" not in worker.stderr + worker.stdout


def test_a_group_passes_its_queue_down_and_secrets_stay_on_the_worker(wf, fleet):
    flow = fleet.flow("""
        secrets: [TOKEN]
        tools:
          - {name: where, risk: read, shell: pwd}
          - {name: tell, risk: read, shell: 'echo "$T ${#T}"', env: {T: "${{ secrets.TOKEN }}"}}
        steps:
          - {id: here, tool: where}
          - id: group
            queue: QUEUE
            steps: [{id: a, tool: where}, {id: b, tool: tell}]
            output: ["${{ steps.a.output }}", "${{ steps.b.output }}"]
        outputs: {here: "${{ steps.here.output }}", there: "${{ steps.group.output }}"}
    """)
    lacking = fleet.worker()
    assert "needs the secret TOKEN, which is not set there" in wf(flow, code=1).stderr
    lacking.signal(signal.SIGTERM)
    lacking.wait()
    fleet.worker(cwd=wf.outside, env={"TOKEN": "hunter2-hunter2"})
    assert wf(flow).json == {"here": str(wf.dir), "there": [str(wf.outside), "[secret] 15"]}
    wf.edit(flow, "{id: here, tool: where}", "{id: here, tool: tell}")
    assert "needs the secret TOKEN" in wf(flow, code=2).stderr


def test_a_worker_runs_only_the_toolspecs_and_programs_that_it_has(wf, fleet):
    spec = "name: job\nrisk: read\ncommand: [./job]\n"
    for folder in ("mine", "theirs"):
        wf.write(f"{folder}/job.yaml", spec)
        wf.write(f"{folder}/job", "#!/bin/sh\necho one\n", mode=0o755)
    flow = fleet.flow("import: [mine]\nsteps: [{tool: job, queue: QUEUE}]")
    fleet.worker(imports="theirs")
    wf(flow)
    wf.edit("mine/job", "one", "two")
    assert "another version of the program of job" in wf(flow, code=1).stderr
    wf.write("mine/job.yaml", spec + "timeout: 5s\n")
    assert "another version of the toolspec job" in wf(flow, code=1).stderr
    assert "no toolspec ledger" in wf(fleet.flow(ONE_EFFECT), *ALLOW, code=1).stderr


def test_a_served_run_waits_for_a_worker_and_holds_up_no_other(wf, fleet, service):
    service.add("far", ONE_EFFECT.replace("QUEUE", fleet.queue))
    client = service.start("--max-active=1", env={"WFRUN_CLUSTER_TIMEOUT": "1s"})
    client.decide(client.waiting("far"), "approve")
    assert client.settled("r1", "interrupted")["error"]["kind"] == "cluster"
    client.settled(client.start("look", line="near"))
    fleet.worker(imports="flows/far.yaml")
    wait_until(lambda: client.report("r1")["status"] == "succeeded")
    assert client.report("r1")["outputs"] == {"said": "a"}
    assert (wf.ledger, service.ledger()) == (["a"], ["near"])


def test_a_worker_confines_a_served_runs_calls_and_gets_no_tenants_secret(wf, fleet, service):
    closed = f"{wf.dir}/.wfrun/state.db {fleet.store}/kept"
    far = f"""
        secrets: [TOKEN]
        inputs: {{path: {{type: string, format: path}}}}
        tools:
          - name: peek
            risk: read
            params: {{path: {{type: string, format: path}}}}
            env: {{T: "${{{{ secrets.TOKEN }}}}"}}
            shell: cat {closed} "$PARAM_path"; ls "$WFRUN_ARTIFACTS/../../.."/other; true
        steps:
          - {{id: a, tool: peek, with: {{path: "${{{{ inputs.path }}}}"}}, queue: {fleet.queue}}}
        outputs: {{said: "${{{{ steps.a.output }}}}"}}
    """
    service.add("far", far)
    wf.write(fleet.store / "kept", "another tenant's")
    wf.write(wf.outside / f"wfrun-calls-{os.geteuid()}/other/copy")
    client = service.start()
    fleet.worker(imports="flows/far.yaml", env={"TOKEN": "the-workers", "TMPDIR": wf.outside})
    path = client.post("/v1/files?name=a", b"mine", 201).json["path"]
    assert client.settled(client.start("far", path=path))["outputs"] == {"said": "mine"}
    wf("secret", "set", "TOKEN", stdin="the-tenants")
    error = client.settled(client.start("far", path=path), "failed")["error"]
    assert "which no worker gets" in error["message"]


def test_doctor_tries_the_cluster_its_store_and_a_queue(wf, fleet):
    def checks(code):
        found = wf("doctor", "--queue", fleet.queue, "--json", code=code).json["checks"]
        return [(check["name"], check["status"]) for check in found[-3:]]

    assert checks(1) == [("cluster", "ok"), ("store", "ok"), ("queue", "failed")]
    fleet.worker(imports=fleet.flow(ONE_EFFECT))
    wait_until(lambda: checks(None)[-1] == ("queue", "ok"))


def test_models_are_asked_with_the_workers_key(wf, fleet):
    flow = fleet.flow("""
        steps:
          - {id: pick, llm: Which, returns: {enum: [x, y]}, queue: QUEUE}
          - {id: act, agent: Do it, tools: [ledger.read], needs: [pick], queue: QUEUE}
        outputs: {pick: "${{ steps.pick.output }}"}
    """)
    with ModelServer() as model:
        model.script("y", Call("ledger.read", {"line": "a"}), "done")
        worker = fleet.worker(env=model.env)
        assert wf(flow, "--model", "openai/scripted").json == {"pick": "y"}
        assert model.requests[0].headers["authorization"].endswith(model.env["OPENAI_API_KEY"])
        assert wf.ledger == ["a"] and "ledger.read" in worker.stderr
        for setting in f"base_url: '{model.url}', api_key_env: HOME", "headers: {X-Team: a}":
            models = f"models: {{default: {{model: openai/x, {setting}}}}}"
            fleet.flow(f"{models}\nsteps: [{{llm: Hi, queue: QUEUE}}]")
            assert "no such entry of `models`" in wf(flow, code=1).stderr
        assert len(model.requests) == 3


def test_a_worker_is_sent_the_contents_of_attachments(wf, fleet):
    wf.write("a.png", png())
    flow = fleet.flow("steps: [{llm: Look., attach: [a.png], queue: QUEUE}]")
    with ModelServer() as model:
        model.script("A dot.")
        fleet.worker(env=model.env)
        wf(flow, "--model", "openai/scripted")
    assert list(files_in(model.requests[0].json)) == [("image/png", png())]


def test_a_displaced_default_model_is_told_once_under_a_queue(wf, fleet):
    flow = fleet.flow("""
        models: {default: openai/own}
        steps: [{for_each: [1, 2], llm: Hi., queue: QUEUE}]
    """)
    with ModelServer() as model:
        model.respond = lambda _: "hi"
        fleet.worker(env=model.env)
        run = wf(flow, env={"WFRUN_MODEL": "openai/scripted"})
    assert run.stderr.count("`models.default` (openai/own)") == 1


def test_a_small_model_on_a_worker_is_held_to_a_read_and_a_condition(wf, fleet):
    step = {"queue": fleet.queue}
    flow = agent(wf, "Extend loan L-7 if they owe over 5.", step=step)
    with ModelServer() as model:
        model.script(GET, EXTEND, {"field": "fine"}, "They owe too little.")
        fleet.worker(env=model.env, imports=flow)
        wf(flow, *ALLOW, "--model", "openai/scripted", "--id", "r1", env=SMALL)
    assert held_to(model.requests[0]) == "loan_get"
    assert made(wf) == ["loan.get"]


def test_a_plan_is_written_run_and_answered_on_workers(wf, fleet):
    flow = fleet.flow("""
        models: {default: {model: openai/scripted, context_tokens: 1000}}
        steps: [{id: job, plan: Go., tools: [echo, ledger, chart.render], queue: QUEUE}]
        outputs: {job: "${{ steps.job.output }}"}
    """)
    chart = call("c", "chart.render", rows=[{"x": "a", "y": 1}], x="x", y="y")
    steps = call("a", "echo", value="pay"), call("b", "ledger", line=ref("a.value")), chart
    with ModelServer() as model:
        model.script(plan(*steps), "Paid.")
        fleet.worker(env=model.env, cwd=wf.outside)
        wf(flow, code=3)
        wf("approve", "r1.1")
        job = wf("resume").json["job"]
    assert (job["answer"], len(model.requests)) == ("Paid.", 2)
    assert ((wf.outside / "ledger.txt").read_text(), wf.ledger) == ("pay\n", [])
    assert ["<svg" in wf.read(name) for name in job["files"]] == [True]
    assert "Use when" not in model.requests[0].text, "the run has no key, but knows the window"


def test_a_resume_rejoins_a_model_call(wf, fleet):
    flow = fleet.flow(
        "steps: [{id: a, llm: Hi, queue: QUEUE}]\noutputs: {a: '${{ steps.a.output }}'}"
    )
    with ModelServer() as model:
        model.script(lambda _: wait_until(lambda: wf.exists("killed")) and "Hello")
        fleet.worker(env=model.env)
        run = wf.start(flow, "--model", "openai/scripted")
        wait_until(lambda: model.requests)
        run.kill()
        wf.write("killed")
        assert wf("resume", "r1").json == {"a": "Hello"}
        assert len(model.requests) == 1


FILES = """
    tools:
      - name: pack
        risk: read
        params: {folder: {type: string, format: path}, text: string}
        shell: |
          cat "$PARAM_folder"/sub/* > "$WFRUN_ARTIFACTS/all.txt"
          wc -c >> "$WFRUN_ARTIFACTS/all.txt"
          echo "$WFRUN_ARTIFACTS/all.txt"
      - {name: large, risk: read, shell: "head -c 3000000 /dev/zero | tr '\\\\0' x"}
    steps:
      - id: all
        queue: QUEUE
        steps:
          - {id: large, tool: large}
          - {id: pack, tool: pack, with: {folder: data, text: "${{ steps.large.output }}"}}
          - {id: read, tool: file.read, with: {path: "${{ steps.pack.output }}"}}
          - {id: list, tool: file.list, with: {path: data/sub}}
          - tool: file.write
            with: {path: out/new.txt, content: "${{ steps.read.output.content }}"}
          - {tool: file.delete, with: {path: old.txt}}
        output: ["${{ steps.pack.output }}", "${{ steps.list.output.paths }}"]
    outputs: {all: "${{ steps.all.output }}"}
"""


def send_files(wf, fleet):
    wf.write("data/sub/a.txt", "alpha\n")
    wf.write("data/sub/empty.txt")
    wf.write("old.txt", "old")
    flow = fleet.flow(FILES)
    fleet.worker(cwd=wf.outside)
    artifact, paths = wf(flow, *ALLOW, "--allow", "file.delete").json["all"]
    assert paths == ["data/sub/a.txt", "data/sub/empty.txt"]
    assert artifact.startswith(str(wf.dir / ".wfrun"))
    first, size = wf.lines(artifact)
    assert first == "alpha" and int(size) > 3_000_000
    assert wf.read("out/new.txt") == wf.read(artifact) and not wf.exists("old.txt")


def test_files_and_large_values_travel_through_a_folder(wf, fleet):
    send_files(wf, fleet)
    flow = fleet.flow("steps: [{tool: file.read, with: {path: out/new.txt}, queue: QUEUE}]")
    assert "set WFRUN_STORE" in wf(flow, env={"WFRUN_STORE": None}, code=1).stderr
    for path in fleet.store.iterdir():
        path.write_text("rot")
    assert "is damaged" in wf(flow, code=1).stderr


def test_they_travel_through_a_bucket_and_tls(wf, fleet, temporal):
    with bucket(wf.outside / "s3") as store, tls_front(wf.outside, temporal.port) as tls:
        wf.env |= store | tls
        send_files(wf, fleet)
        assert not list(fleet.store.iterdir())
        flow = fleet.flow("steps: [{tool: file.read, with: {path: out/new.txt}, queue: QUEUE}]")
        assert "HTTP 403" in wf(flow, env={"AWS_SECRET_ACCESS_KEY": "wrong"}, code=1).stderr


def test_an_old_object_is_written_again_and_the_standard_variables_find_the_bucket(wf, fleet):
    wf.write("big.txt", "x" * 100_000)
    wf.write("small.txt", "x")
    flow = fleet.flow("""
        steps:
          - {tool: file.read, with: {path: big.txt}, queue: QUEUE}
          - {tool: file.read, with: {path: small.txt}, queue: QUEUE}
    """)
    folder = wf.outside / "s3"
    with bucket(folder) as store:
        wf.env |= store | {
            "AWS_ENDPOINT_URL_S3": store["AWS_ENDPOINT_URL"],
            "AWS_ENDPOINT_URL": f"{store['AWS_ENDPOINT_URL']}/of-other-services",
        }
        fleet.worker()
        wf(flow)
        small, big = sorted(folder.glob("bucket/some/prefix/*"), key=lambda p: p.stat().st_size)
        written = big.stat().st_mtime_ns
        wf(flow)
        assert big.stat().st_mtime_ns == written
    for path in small, big:
        os.utime(path, (0, time.time() - 5 * 86400))
    with bucket(folder) as store:
        wf.env["AWS_ENDPOINT_URL_S3"] = store["AWS_ENDPOINT_URL"]
        fleet.queue += "-again"
        flow = fleet.flow(wf.read(flow).replace(fleet.queue.removesuffix("-again"), "QUEUE"))
        fleet.worker()
        wf(flow)
    assert all(time.time() - path.stat().st_mtime < 600 for path in (small, big))


def test_the_region_may_be_the_default_one(wf, fleet, api):
    api.respond = lambda _: Response(status=403)
    wf.write("a.txt", "x")
    wf.env |= {"WFRUN_STORE": "s3://bucket", "AWS_ENDPOINT_URL": api.url}
    wf.env |= {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "s3-secret-key"}
    flow = fleet.flow("steps: [{tool: file.read, with: {path: a.txt}, queue: QUEUE}]")
    for region, expected in (None, "eu-west-1"), ("ap-south-1", "ap-south-1"):
        wf(flow, env={"AWS_DEFAULT_REGION": "eu-west-1", "AWS_REGION": region}, code=1)
        assert f"/{expected}/s3/" in api.requests[-1].headers["authorization"]


def test_temporals_standard_tls_variables(wf):
    """The stand-in asks for a client's certificate, and its own is for another name."""
    context = tls_context(wf.outside, "DNS:temporal.test")
    context.verify_mode = ssl.CERT_REQUIRED
    cert, key = wf.outside / "cert.pem", wf.outside / "key.pem"
    data = {
        "TEMPORAL_TLS_CLIENT_CERT_DATA": cert.read_text(),
        "TEMPORAL_TLS_CLIENT_KEY_DATA": key.read_text(),
        "TEMPORAL_TLS_SERVER_CA_CERT_DATA": cert.read_text(),
    }
    short = {"TEMPORAL_TLS_CERT": cert, "TEMPORAL_TLS_KEY": key, "TEMPORAL_TLS_CA": cert}
    named = {"TEMPORAL_TLS_SERVER_NAME": "temporal.test"}
    unverified = {"TEMPORAL_TLS_DISABLE_HOST_VERIFICATION": "true", "TEMPORAL_TLS_CA": None}
    with RecordingServer(context) as front:
        front.respond = lambda _: Response(headers={"grpc-status": 7, "grpc-message": "Reached."})
        wf.env |= {"TEMPORAL_ADDRESS": f"127.0.0.1:{front.port}", "TEMPORAL_GRPC_META_X_TEAM": "a"}
        for env, said in [
            (data | named, "Reached."),
            (short | named, "Reached."),
            (short | unverified, "Reached."),
            (data, "cannot reach Temporal"),
            (data | {"TEMPORAL_TLS_CLIENT_KEY_PATH": key}, "not both"),
            (short | {"TEMPORAL_TLS_CA": "absent.pem"}, "check TEMPORAL_TLS_CA"),
        ]:
            assert said in wf.flow(ONE_EFFECT, *ALLOW, env=env, code=None).stderr, env
    assert [request.headers["x-team"] for request in front.requests] == ["a"] * 3


@pytest.mark.parametrize("direction", ["task", "answer"])
def test_without_a_store_a_value_stops_at_two_mebibytes(wf, fleet, direction):
    flow = fleet.flow("""
        inputs: {task: {default: 0}, answer: {default: 0}}
        tools:
          - name: pad
            risk: read
            params: {size: integer, text: {default: ""}}
            shell: head -c "$PARAM_size" /dev/zero | tr '\\0' x
        steps:
          - {id: here, tool: pad, with: {size: "${{ inputs.task }}"}}
          - id: there
            tool: pad
            with: {size: "${{ inputs.answer }}", text: "${{ steps.here.output }}"}
            queue: QUEUE
        outputs: {size: "${{ len(steps.here.output) + len(steps.there.output) }}"}
    """)
    del wf.env["WFRUN_STORE"]
    fleet.worker()
    below, above = (2 << 20) - 8192, 2 << 20
    assert wf(flow, f"{direction}={below}").json == {"size": below}
    assert "set WFRUN_STORE" in wf(flow, f"{direction}={above}", code=1).stderr


def test_a_folder_may_hold_ten_thousand_entries(wf, fleet):
    flow = fleet.flow("""
        tools:
          - name: count
            risk: read
            params: {path: {type: string, format: path}}
            shell: ls "$PARAM_path" | wc -l
        steps: [{id: a, tool: count, with: {path: data}, queue: QUEUE}]
        outputs: {count: "${{ steps.a.output }}"}
    """)
    for i in range(10_000):
        wf.write(f"data/{i}")
    fleet.worker()
    # Each file is synced twice, which takes long on a busy disk.
    assert int(wf(flow, timeout=300).json["count"]) == 10_000
    wf.write("data/one-more")
    assert "10000" in wf(flow, code=1).stderr


def test_what_is_private_in_an_untrusted_folder_stays_here(wf, fleet):
    flow = fleet.flow("""
        tools:
          - name: look
            risk: read
            params: {path: {type: string, format: path}}
            shell: ls -A "$PARAM_path"
        steps:
          - {id: given, tool: echo, with: {value: data}}
          - {id: a, tool: look, with: {path: "${{ steps.given.output.value }}"}, queue: QUEUE}
        outputs: {names: "${{ steps.a.output }}"}
    """)
    for name in ("rows.csv", ".env", ".git/config", "id_rsa", "old/state.db", "old/state.lock"):
        wf.write(f"data/{name}")
    fleet.worker()
    assert wf(flow).json == {"names": "rows.csv"}


def test_a_file_that_changed_on_both_sides_is_not_overwritten(wf, fleet):
    flow = fleet.flow("""
        tools:
          - name: add
            risk: write
            params: {path: {type: string, format: path}}
            shell: echo theirs >> "$PARAM_path"; echo mine >> notes.txt
        steps: [{tool: add, with: {path: notes.txt}, queue: QUEUE}]
    """)
    fleet.worker()
    assert "changed here while a worker changed its copy" in wf(flow, *ALLOW, code=1).stderr
    assert wf.lines("notes.txt") == ["mine"]


def test_a_file_may_become_a_folder_or_a_program_and_a_folder_a_file(wf, fleet):
    flow = fleet.flow("""
        tools:
          - name: swap
            risk: write
            params: {path: {type: string, format: path}}
            shell: cd "$PARAM_path"; rm -r a b; mkdir a; echo 1 > a/in; echo 2 > b; chmod +x c
        steps: [{tool: swap, with: {path: data}, queue: QUEUE}]
    """)
    for name in ("a", "b/in", "c", "d"):
        wf.write(f"data/{name}", "old", mode=0o666)
    fleet.worker()
    wf(flow, *ALLOW)
    assert [wf.read(f"data/{name}") for name in ("a/in", "b", "c")] == ["1\n", "2\n", "old"]
    assert os.access(wf.dir / "data/c", os.X_OK)
    assert (wf.dir / "data/d").stat().st_mode & 0o777 == 0o666


def test_a_worker_calls_the_operations_of_an_api_that_it_imports(wf, fleet, api):
    shop = Shop(wf, api)
    shop.declare(PETS, auth={"bearer": "${{ secrets.KEY }}"})
    wf.write("shop.yaml", {"apis": shop.apis, "secrets": ["KEY"]})
    flow = fleet.flow("""
        import: [shop.yaml]
        steps: [{tool: shop.addPet, with: {name: Rex, tag: null}, queue: QUEUE}]
    """)
    fleet.worker(imports="shop.yaml", env={"KEY": "the-workers-key"})
    wf(flow, *ALLOW)
    [request] = api.requests
    assert request.json == {"name": "Rex", "tag": None}
    assert request.headers["authorization"] == "Bearer the-workers-key"
    wf.edit("spec.json", '"/pets"', '"/cats"')
    assert "another version of the toolspec" in wf(flow, *ALLOW, code=1).stderr


def test_a_redirect_that_needs_approval_fails(wf, fleet, api):
    api.script(Response(status=302, headers={"Location": f"http://localhost:{api.port}/"}))
    flow = fleet.flow(f"""
        steps:
          - {{tool: http.get, with: {{url: "{api.url}"}}, guards: {{url: {{hosts: [127.0.0.1]}}}},
             queue: QUEUE}}
    """)
    fleet.worker()
    assert "`hosts`" in wf(flow, code=1).stderr
    assert len(api.requests) == 1


def test_a_worker_pages_with_its_own_token_and_moves_files(wf, fleet, api):
    oauth = OAuthApi(api, lambda request: next(answers))
    answers = iter(
        [
            Response([1], headers={"Link": "</b>; rel=next"}),
            Response(status=429, headers={"Retry-After": 0}),
            [2],
            Response(b"\0\1", headers={"Content-Type": "image/png"}),
            {},
        ]
    )
    flow = fleet.flow(f"""
        secrets: [S]
        steps:
          - id: list
            http:
              url: {api.url}/a
              paginate: {{next: link}}
              auth: &auth
                oauth2:
                  token_url: {api.url}/token
                  client_id: shop
                  client_secret: ${{{{ secrets.S }}}}
            queue: QUEUE
          - id: get
            http: {{url: "{api.url}/${{{{ steps.list.output }}}}.png", auth: *auth}}
            queue: QUEUE
          - id: put
            http: {{url: "{api.url}/in", file: "${{{{ steps.get.output.path }}}}", auth: *auth}}
            queue: QUEUE
    """)
    fleet.worker(env={"S": oauth.client[1]})
    wf(flow, "--allow=put")
    paths = ["/token", "/a", "/b", "/b", "/1/2.png", "/in"]
    assert [request.path for request in api.requests] == paths
    assert api.requests[-1].body == b"\0\1"


def test_a_killed_run_rejoins_its_effect_and_undoes_it_on_the_queue(wf, fleet):
    undo = "undo: {tool: ledger, with: {line: back}}, queue"
    flow = fleet.flow(ONE_EFFECT.replace("queue", undo))
    worker = fleet.worker()
    wf.crash_at("a", flow, *ALLOW)
    assert wf("resume", "r1").json == {"said": "a"}
    wf("rollback", "r1")
    assert wf.ledger == ["a", "back"] and worker.stderr.count("Done") == 2


def test_rules_count_a_workers_effects_through_a_kill(wf, fleet):
    flow = fleet.flow("""
        rules: [{tool: ledger, require: "${{ len(calls('ledger')) < 2 }}"}]
        steps:
          - {id: a, tool: ledger, with: {line: a}, queue: QUEUE}
          - for_each: [b, c, d]
            needs: [a]
            tool: ledger
            with: {line: "${{ item }}"}
            queue: QUEUE
            on_error: continue
    """)
    fleet.worker()
    wf.crash_at("a", flow, *ALLOW)
    assert len(wf("resume", "r1", "--json", code=None).json["refusals"]) == 2
    assert len(wf.ledger) == 2


def set_ticket(wf, field, value):
    with closing(sqlite3.connect(wf.dir / ".wfrun/state.db")) as db, db:
        db.execute("UPDATE calls SET remote = json_set(remote, ?, ?)", (f"$.{field}", value))


@pytest.mark.parametrize("field, value", [(None, None), ("issued", 0), ("space", "another")])
def test_an_unknown_id_is_sent_anew_unless_it_may_have_been_forgotten(wf, fleet, field, value):
    flow = fleet.flow(ONE_EFFECT)
    fleet.worker()
    wf.crash_at("a", flow, *ALLOW)
    set_ticket(wf, "id", f"never-sent-{fleet.queue}")
    if field:
        set_ticket(wf, field, value)
    wf("resume", "r1", code=3 if field else 0)
    assert wf.ledger == ["a"] * (1 if field else 2)


def test_a_lost_worker_leaves_an_effect_in_doubt_and_the_rest_go_elsewhere(wf, fleet):
    flow = fleet.flow("""
        steps:
          - {id: once, tool: ledger, with: {line: a}, queue: QUEUE}
          - {id: again, tool: ledger.put, with: {line: b}, needs: [], queue: QUEUE}
    """)
    doomed = fleet.worker()
    wf.write("b.hold")
    run = wf.start_held("a", flow, *ALLOW, env=QUICK_LOSS)
    wait_until(lambda: "b" in wf.ledger)
    doomed.kill()
    wf.remove("b.hold")
    fleet.worker()
    assert "was lost" in run.wait(3).stderr
    assert Counter(wf.ledger) == {"a": 1, "b": 2} and len(set(wf.lines("keys.txt"))) == 2
    [request] = wf.pending()
    wf("resolve", request["id"], "done")
    wf("resume", "r1")
    assert wf.ledger.count("a") == 1


def test_a_call_that_a_paused_worker_never_began_is_in_no_doubt(wf, fleet):
    flow = fleet.flow(ONE_EFFECT)
    paused = fleet.worker(jobs=8)
    wf(flow, *ALLOW)
    paused.signal(signal.SIGSTOP)
    run = wf.start(flow, *ALLOW, env=QUICK_LOSS)
    wait_until(lambda: len(wf("runs", "--json").json) == 2)
    wait_until(lambda: len(calls(wf, "r2")) > 1, "a second attempt")
    paused.signal(signal.SIGCONT)
    run.wait()
    assert wf.ledger == ["a", "a"]


def calls(wf, run):
    with closing(sqlite3.connect(wf.dir / ".wfrun/state.db")) as db:
        query = "SELECT calls.status FROM calls JOIN runs ON runs.id = run WHERE runs.name = ?"
        return [status for (status,) in db.execute(query, (run,))]


SLEEPER = """
    tools:
      - name: sleeper
        risk: write
        shell: echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 100
        %s
    steps: [{id: a, tool: sleeper, queue: QUEUE}]
    outputs: {a: "${{ steps.a.output }}"}
"""


def test_a_cancel_ends_the_tool(wf, fleet):
    flow = fleet.flow(SLEEPER % "idempotent: true")
    fleet.worker()
    run = wf.start(flow, *ALLOW, env=QUICK_LOSS)
    wait_until(lambda: wf.exists("pid"))
    run.signal(signal.SIGINT)
    run.wait(130)
    wait_until(lambda: not is_alive(int(wf.read("pid"))), "the tool's end")


def test_a_skill_passes_its_queue_down_and_wfrun_cancel_ends_its_tool(wf, fleet):
    tools = "[{name: hang, risk: read, shell: 'echo $$ > pid.new; mv pid.new pid; exec sleep 600'}]"
    wf.write("skills/slow.yaml", f"name: slow\ntools: {tools}\nsteps: [{{tool: hang}}]")
    flow = fleet.flow("import: [skills]\nsteps: [{skill: slow, queue: QUEUE}]")
    fleet.worker(imports=wf.dir / "skills", cwd=wf.outside)
    run = wf.start(flow, "--json", env=QUICK_LOSS)
    wait_until((wf.outside / "pid").exists, "the worker to start the tool")
    pid = int((wf.outside / "pid").read_text())
    wf("cancel", "r1")
    assert run.wait(1).json["status"] == "cancelled"
    wait_until(lambda: not is_alive(pid), "the tool to end")


def test_a_timeout_ends_the_tool_and_its_probe_runs_on_a_worker(wf, fleet):
    flow = fleet.flow(SLEEPER % "timeout: 200ms\n        probe: [pwd]")
    fleet.worker(cwd=wf.outside)
    assert wf(flow, *ALLOW).json == {"a": str(wf.outside)}


def test_an_api_key_turns_tls_on_and_is_sent_as_a_bearer_token(wf):
    """The development server asks for no key, so a stand-in refuses it as Temporal would."""
    key = "temporal-key-0123456789"
    with RecordingServer(tls_context(wf.outside)) as front:
        front.script(Response(headers={"grpc-status": 16, "grpc-message": "Request unauthorized."}))
        env = {
            "TEMPORAL_ADDRESS": f"127.0.0.1:{front.port}",
            "TEMPORAL_API_KEY": key,
            "TEMPORAL_NAMESPACE": "shop.a1",
            "SSL_CERT_FILE": wf.outside / "cert.pem",
        }
        stderr = wf.flow(ONE_EFFECT, *ALLOW, env=env, code=1).stderr
    [request] = front.requests
    assert request.headers["authorization"] == f"Bearer {key}"
    assert request.headers["temporal-namespace"] == "shop.a1"
    assert "Request unauthorized." in stderr and "check TEMPORAL_API_KEY" in stderr
    stored = b"".join(path.read_bytes() for path in wf.dir.rglob("*") if path.is_file())
    assert key not in stderr and key.encode() not in stored and wf.ledger == []


def test_a_queue_that_nobody_polls_stops_the_run(wf, fleet):
    flow = fleet.flow(ONE_EFFECT)
    stopped = wf(flow, *ALLOW, env={"WFRUN_CLUSTER_TIMEOUT": "1s"}, code=1)
    assert f"no worker polls the queue '{fleet.queue}'" in stopped.stderr
    fleet.worker()
    assert wf("resume", "r1").json == {"said": "a"}
    assert wf.ledger == ["a"]


def test_a_cluster_that_is_down_stops_the_run_and_its_workers_tools(wf, tmp_path):
    server = Temporal(tmp_path)
    try:
        fleet = Fleet(wf, server)
        flow = fleet.flow(SLEEPER.replace("exec", "[ -e go ] || exec") % "idempotent: true")
        assert "nowhere" in wf(flow, env={"TEMPORAL_NAMESPACE": "nowhere"}, code=1).stderr
        fleet.worker()
        run = wf.start(flow, *ALLOW, env=QUICK_LOSS | {"WFRUN_CLUSTER_TIMEOUT": "2s"})
        wait_until(lambda: wf.exists("pid"))
        server.kill()
        assert f"cannot reach Temporal at {server.address}" in run.wait(1).stderr
        wait_until(lambda: not is_alive(int(wf.read("pid"))), "the tool's end")
        wf.write("go")
        server.start()
        wf("resume", "r2")
    finally:
        server.kill()


@long
def test_a_namespace_without_standalone_activities_is_named(wf, tmp_path):
    server = Temporal(tmp_path, standalone=False)
    try:
        result = wf(Fleet(wf, server).flow(ONE_EFFECT), code=1)
        assert "activity.enableStandalone" in result.stderr
    finally:
        server.kill()


ITEMS = """
    inputs: {items: {type: array}}
    tools:
      - name: work
        risk: write
        params: {n: integer}
        shell: %s
    steps:
      - {id: a, for_each: "${{ inputs.items }}", tool: work, with: {n: "${{ item }}"}, queue: QUEUE}
    outputs: {all: "${{ steps.a.output }}"}
"""


def items(count):
    return f"items={list(range(count))}"


@long
def test_a_thousand_effects_survive_every_fault(wf, tmp_path):
    server = Temporal(tmp_path)
    try:
        fleet = Fleet(wf, server)
        flow = fleet.flow(
            ITEMS % "sleep 0.1; echo $PARAM_n >> ledger.txt; sleep 0.1; echo $PARAM_n"
        )
        workers = [fleet.worker() for _ in range(4)]
        run = wf.start(flow, items(1000), *ALLOW, "--jobs", 32)
        wait_until(lambda: len(wf.ledger) > 100)
        workers[0].kill()
        fleet.worker()
        wait_until(lambda: len(wf.ledger) > 250)
        workers[1].signal(signal.SIGSTOP)
        time.sleep(12)
        workers[1].signal(signal.SIGCONT)
        assert len(wf.ledger) < 900
        run.kill()
        run, before = wf.start("resume", "r1"), len(wf.ledger)
        wait_until(lambda: len(wf.ledger) > before + 50)
        assert len(wf.ledger) < 1000
        server.kill()
        server.start()
        run.wait(None, timeout=300)
        doubts = wf.pending()
        for request in doubts:
            n = str(request["args"]["n"])
            verdict = ["done", "--output", f'"{n}"'] if n in wf.ledger else ["retry"]
            wf("resolve", request["id"], *verdict, code=None)
        assert wf("resume", "r1").json["all"] == [str(n) for n in range(1000)]
        assert sorted(map(int, wf.ledger)) == list(range(1000))
        print(f"\n1,000 effects, each once; {len(doubts)} were in doubt")
    finally:
        server.kill()


@long
def test_throughput_and_cost(wf, fleet):
    """Prints figures, and asserts only that each run is whole."""

    def seconds(flow, count, jobs):
        start = time.monotonic()
        assert len(wf(flow, items(count), *ALLOW, "--jobs", jobs, timeout=300).json["all"]) == count
        return time.monotonic() - start

    flow = fleet.flow(ITEMS % "sleep 1")
    rates = []
    for more, count in ((1, 48), (3, 192)):
        for _ in range(more):
            fleet.worker()
        rates.append(count / seconds(flow, count, 32))
    print(f"\ncalls a second: {rates[0]:.2f} with 1 worker, {rates[1]:.2f} with 4", end="")
    print(f" ({rates[1] / rates[0]:.2f}x)")
    fleet.queue += "-quick"
    fleet.worker(imports=fleet.flow(ITEMS % "exit 0"))
    for name, queue in (("remote", ", queue: QUEUE"), ("local", "")):
        flow = fleet.flow(ITEMS.replace(", queue: QUEUE", queue) % "exit 0")
        each = statistics.median(seconds(flow, 100, 1) * 10 for _ in range(3))
        print(f"{name}: {each:.1f} ms a call")


def test_sql_on_a_worker(wf, fleet, pg):
    flow = fleet.flow("""
        secrets: [DATABASE_URL]
        tools:
          - name: pay
            risk: write
            sql:
              url: ${{ secrets.DATABASE_URL }}
              query: INSERT INTO payments VALUES (7) RETURNING n
          - {name: look, risk: read, sql: {url: "sqlite:shop.db", query: SELECT 1}}
        steps:
          - {id: a, tool: pay, queue: QUEUE}
          - {id: b, tool: look, queue: QUEUE}
    """)
    pg.run("CREATE TABLE payments(n int)")
    with closing(CommitProxy(pg)) as proxy:
        answer_is_lost = proxy.intercept(lambda link: link.deliver())
        fleet.worker(env={"DATABASE_URL": proxy.url})
        steps = wf(flow, *ALLOW, "--json", env={"DATABASE_URL": None}, code=1).steps
    assert answer_is_lost.is_set() and steps["a"]["status"] == "succeeded"
    assert pg.rows("TABLE payments") == [{"n": 7}]
    assert "a worker cannot reach the run's SQLite file" in steps["b"]["error"]["message"]

"""Traces, as OpenTelemetry's own protobuf classes read them."""

import re
import socket
from dataclasses import dataclass

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.trace.v1 import trace_pb2
from servers import Call, RecordingServer, Response, completion

ONE_CALL = "steps: [{id: a, tool: ledger.read, with: {line: x}}]"


def plain(attributes):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in attributes}


@dataclass
class Span:
    raw: trace_pb2.Span
    lineage: str  # the names from the root down to it

    def __getitem__(self, key):
        return plain(self.raw.attributes)[key]


class Collector(RecordingServer):
    def exports(self):
        for request in list(self.requests):
            assert request.headers["content-type"] == "application/x-protobuf"
            export = ExportTraceServiceRequest.FromString(request.body)
            export.DiscardUnknownFields()
            assert export.ByteSize() == len(request.body)
            yield from export.resource_spans

    def raw_spans(self):
        return [span for export in self.exports() for span in export.scope_spans[0].spans]

    def spans(self):
        """Also checks that each lies within its parent."""
        raw = self.raw_spans()
        by_id = {span.span_id: span for span in raw}
        assert len(by_id) == len(raw)

        def lineage(span):
            assert (len(span.trace_id), len(span.span_id)) == (16, 8)
            assert span.start_time_unix_nano <= span.end_time_unix_nano
            if not span.parent_span_id:
                return span.name
            parent = by_id[span.parent_span_id]
            assert parent.trace_id == span.trace_id
            assert parent.start_time_unix_nano <= span.start_time_unix_nano
            assert span.end_time_unix_nano <= parent.end_time_unix_nano
            return f"{lineage(parent)} > {span.name}"

        return [Span(span, lineage(span)) for span in raw]

    def lineages(self):
        return sorted(span.lineage for span in self.spans())

    def span(self, name):
        (span,) = [span for span in self.spans() if span.raw.name == name]
        return span


@pytest.fixture
def collector(wf):
    with Collector() as server:
        wf.env |= {"OTEL_EXPORTER_OTLP_ENDPOINT": server.url, "OTEL_EXPORTER_OTLP_TIMEOUT": 30000}
        yield server


def test_spans_nest_as_the_steps_do(wf, model, collector):
    wf.workflow("steps: [{id: in, tool: ledger.read, with: {line: s}}]", "inner.yaml")
    model.script(completion("yes", tokens=(321, 7), delay=0.05))
    wf.flow("""
        steps:
          - {id: ask, llm: Well}
          - {id: sub, skill: inner.yaml}
          - id: each
            for_each: [a, b]
            steps:
              - {id: name, set: "${{ item }}"}
              - {id: read, tool: ledger.read, with: {line: "${{ steps.name.output }}"}}
          - {id: pure, for_each: [1, 2], set: 1}
    """)
    item = ["", " > step read", " > step read > execute_tool ledger.read"]
    skill = ["", " > step in", " > step in > execute_tool ledger.read"]
    inside = ["step ask", "step ask > chat scripted", "step each", "step pure"]
    inside += [f"step each > item each{rest}" for rest in item * 2]
    inside += [f"invoke_workflow inner{rest}" for rest in skill]
    root = "invoke_workflow flow"
    assert collector.lineages() == sorted([root] + [f"{root} > {rest}" for rest in inside])
    chat = collector.span("chat scripted").raw
    assert chat.kind == chat.SPAN_KIND_CLIENT
    assert chat.end_time_unix_nano - chat.start_time_unix_nano >= 45e6
    assert plain(chat.attributes) == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "scripted",
        "gen_ai.usage.input_tokens": 321,
        "gen_ai.usage.output_tokens": 7,
        "wfrun.step.path": "ask",
        "wfrun.run.id": "r1",
        "wfrun.status": "succeeded",
    }
    assert collector.span("step ask")["wfrun.step.decided_by"] == "model"
    assert collector.span(root)["gen_ai.workflow.name"] == "flow"
    assert {request.path for request in collector.requests} == {"/v1/traces"}


def test_an_agents_calls_lie_inside_it(wf, model, collector):
    model.script(Call("ledger.read", {"line": "x"}), "done")
    wf.flow("steps: [{id: helper, agent: Read x., tools: [ledger.read]}]")
    agent = "invoke_workflow flow > invoke_agent helper"
    assert [name for name in collector.lineages() if name.startswith(f"{agent} > ")] == [
        f"{agent} > chat scripted",
        f"{agent} > chat scripted",
        f"{agent} > execute_tool ledger.read",
    ]


def test_a_resume_adds_only_its_new_work_to_the_same_trace(wf, collector):
    flow = """
        steps:
          - {id: first, tool: ledger.read, with: {line: a}}
          - {id: second, tool: ledger, with: {line: b}}
    """
    wf.flow(flow, code=3)
    waiting = collector.span("step second")
    assert waiting["wfrun.status"] == "waiting" and not waiting.raw.status.code
    (event,) = waiting.raw.events
    assert (event.name, plain(event.attributes)["wfrun.request.id"]) == ("wfrun.request", "r1.1")
    collector.requests.clear()
    wf("approve", "r1.1")
    wf("resume", "--dry-run")
    assert not collector.requests
    wf("resume")
    wf("record", "r1")
    wf("test")
    names = ["execute_tool ledger", "step second", "invoke_workflow flow"]
    assert [span.raw.name for span in collector.spans()] == names
    assert {span.trace_id for span in collector.raw_spans()} == {waiting.raw.trace_id}
    assert collector.span(names[-1])["wfrun.run.resumed"] is True
    collector.requests.clear()
    wf.flow(flow, code=3)
    assert collector.raw_spans()[0].trace_id != waiting.raw.trace_id


def test_a_server_traces_each_run(collector, service):
    client = service.start()
    runs = [client.start("look", line=line) for line in "abc"]
    for run in runs:
        client.settled(run)
    service.stop()
    spans = collector.spans()
    traces = {(span["wfrun.run.id"], span.raw.trace_id) for span in spans}
    assert sorted(run for run, _ in traces) == runs and len({trace for _, trace in traces}) == 3
    assert len(spans) == 9


@pytest.mark.parametrize("opted_in", [False, True])
def test_no_content_leaves_unless_messages_are_asked_for(wf, model, collector, opted_in):
    model.script("PRIVATE-answer", "ok")
    flow = """
        inputs: {word: string}
        tools: [{name: moan, risk: read, params: {text: string}, shell: 'cat >&2; exit 1'}]
        steps:
          - {id: ask, llm: PRIVATE-prompt, returns: {enum: [ok, bad]}}
          - id: fail
            needs: [ask]
            tool: moan
            with: {text: "${{ inputs.word }}"}
            retry: {max_attempts: 2, backoff: 1ms}
    """
    wf.flow(flow, "word=PRIVATE-word", code=1, env={"WFRUN_TRACE_MESSAGES": int(opted_in)})
    failed = collector.span("step fail")
    assert failed.raw.status.code == trace_pb2.Status.STATUS_CODE_ERROR
    assert failed["error.type"] == collector.span("invoke_workflow flow")["error.type"] == "tool"
    assert [event.name for event in failed.raw.events] == ["wfrun.retry"]
    assert [event.name for event in collector.span("step ask").raw.events] == ["wfrun.repair"]
    sent = b"".join(request.body for request in collector.requests)
    expected = {b"answer", b"word"} if opted_in else set()
    assert set(re.findall(rb"PRIVATE-(answer|word|prompt)", sent)) == expected


def test_settings(wf, collector):
    env = {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{collector.url}/own",
        "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Basic%20YTpi==, x-team = a%2Cb,",
        "OTEL_RESOURCE_ATTRIBUTES": "service.name=loses,deployment.environment.name=test",
        "OTEL_SERVICE_NAME": "billing",
    }
    wf.flow(ONE_CALL, env=env)
    request = collector.requests[0]
    assert request.path == "/own"
    assert (request.headers["authorization"], request.headers["x-team"]) == ("Basic YTpi==", "a,b")
    resource = plain(next(collector.exports()).resource.attributes)
    assert (resource["service.name"], resource["deployment.environment.name"]) == (
        "billing",
        "test",
    )


@pytest.mark.parametrize(
    "env, said",
    [
        ({"OTEL_SDK_DISABLED": "TRUE"}, None),
        ({"OTEL_TRACES_EXPORTER": "none"}, None),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": ""}, None),
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "has no gRPC"),
        ({"OTEL_EXPORTER_OTLP_TIMEOUT": "5s"}, "must be in milliseconds"),
        ({"OTEL_EXPORTER_OTLP_HEADERS": "Authorization: Basic PRIVATE="}, "as name=value"),
    ],
)
def test_turned_off_or_misconfigured_it_loads_and_sends_nothing(wf, collector, env, said):
    stderr = wf.flow(ONE_CALL, env=env | {"LD_DEBUG": "files"}).stderr
    assert "libsqlite3" in stderr and "libcurl" not in stderr and not collector.requests
    assert said in stderr if said else "tracing" not in stderr
    assert "PRIVATE" not in stderr


def test_a_collector_that_refuses_costs_one_warning(wf, collector):
    collector.respond = lambda _: Response(status=401)
    assert "tracing lost 3 spans: the collector answered HTTP 401" in wf.flow(ONE_CALL).stderr
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        wf.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert "tracing lost 3 spans: " in wf.flow(ONE_CALL).stderr
        assert wf.flow(ONE_CALL, "-q").stderr == ""


def test_spans_that_a_collector_rejects_in_a_200_count_as_lost(wf, collector):
    for count, said in (2, "tracing lost 2 spans: the collector rejected them: too old"), (0, None):
        partial = {"rejected_spans": count, "error_message": "too old"}
        collector.script(ExportTraceServiceResponse(partial_success=partial).SerializeToString())
        stderr = wf.flow(ONE_CALL).stderr
        assert said in stderr if said else "tracing" not in stderr
    assert len(collector.requests) == 2


def test_a_collector_that_hangs_is_left_behind(wf, collector):
    collector.respond = lambda _: Response(delay=600)
    result = wf.flow(ONE_CALL, env={"OTEL_EXPORTER_OTLP_TIMEOUT": None})
    assert "had not answered when the command ended" in result.stderr


def test_spans_leave_while_it_runs_and_a_busy_collector_is_asked_again(wf, collector):
    collector.script(Response(status=503))
    flow = wf.workflow("""
        steps:
          - {id: a, tool: ledger.read, with: {line: a}}
          - {id: b, needs: [a], tool: ledger.read, with: {line: b}}
    """)
    process = wf.start_held("b", flow)
    wf.wait_until(lambda: len(collector.requests) >= 2)
    assert collector.requests[0].body == collector.requests[1].body
    wf.remove("b.hold")
    assert "tracing" not in process.wait().stderr


def test_a_slow_collector_loses_spans_and_never_the_root(wf, collector):
    def once_the_run_has_ended(_):
        wf.wait_until(lambda: process.stdout)
        return ""

    collector.script(once_the_run_has_ended)
    count, padding = 15000, "x" * 120  # more than a full request and a full queue
    steps = [{"id": f"s{i}{padding}", "set": 1} for i in range(count)]
    wf.write("many.yaml", {"name": "many", "steps": steps, "outputs": {"done": True}})
    process = wf.start("many.yaml")
    lost = int(re.search(r"tracing lost (\d+) spans: they came faster", process.wait().stderr)[1])
    assert len(collector.spans()) + lost == count + 1
    assert max(len(request.body) for request in collector.requests) < 4 << 20

# Served as JSON at /openapi.json. A test holds it to the table in routes.c, and replies to it.
openapi: 3.1.0
info:
  title: wfrun
  version: "1"
  description: >-
    Start workflows, follow their runs, and decide what waits for a person. A token belongs to one
    tenant, and another tenant's id is 404. Any scope may read. An unknown or repeated query
    parameter is 400. Later releases may add fields.
security: [{token: []}]

paths:
  /v1/runs:
    post:
      operationId: startRun
      summary: Check a run, and queue it durably
      security: &run [{token: [run]}]
      parameters:
        - name: Idempotency-Key
          in: header
          description: The same key and request give the first run again.
          schema: &text {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              oneOf: [{required: [workflow]}, {required: [goal]}]
              properties:
                workflow: {type: string, description: A name from /v1/workflows.}
                inputs: {type: object}
                goal: {type: string, description: "A task for an agent, where the operator allows it."}
                paths: {type: array, items: *text, description: The files that the goal is about.}
                id: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}$'}
      responses:
        "202": &accepted
          description: It is in the queue, or has been through it.
          headers: {Location: {schema: *text}}
          content:
            application/json:
              schema:
                type: object
                required: [run]
                properties:
                  run: *text
                  queued: {const: true, description: A new run waits for its turn.}
                  behind:
                    type: array
                    description: The runs that it waits for.
                    items: {type: object, properties: {run: *text, status: *text, turn: *text}}
        "409": {$ref: "#/components/responses/Error", description: The key or id names another request.}
        "429": {$ref: "#/components/responses/Error", description: The tenant's queue is full.}
        default: &error {$ref: "#/components/responses/Error"}
    get:
      operationId: listRuns
      summary: The runs, newest first
      parameters:
        - {name: status, in: query, schema: &status {$ref: "#/components/schemas/Status"}}
        - {name: workflow, in: query, description: Only the runs whose `workflow` is this., schema: *text}
        - {name: since, in: query, description: "Only those that started at or after this date or time (UTC unless it says otherwise).", schema: *text}
        - {name: until, in: query, description: Only those that started before it., schema: *text}
        - {name: search, in: query, description: "A run's id, or a part of the value of one of its inputs. Secrets never match.", schema: *text}
        - {name: detail, in: query, description: "Adds `inputs` and `error` where they are small.", schema: {type: boolean}}
        - &limit {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - &cursor {name: cursor, in: query, description: The `next` of the page before., schema: *text}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [runs, next]
                properties:
                  next: &maybe_text {type: [string, "null"]}
                  runs:
                    type: array
                    items:
                      type: object
                      required: [run, workflow, status, created, updated, pending]
                      properties:
                        run: *text
                        workflow: *text
                        status: *status
                        queued: &queued {type: boolean, description: "It is running, but waits for its turn."}
                        created: &time {type: string, format: date-time}
                        updated: *time
                        pending: &count {type: integer}
                        inputs: {type: object}
                        error: {type: object}
                        trigger: {type: object}
        default: *error

  /v1/runs/{run}:
    parameters: &in_run [&run_id {name: run, in: path, required: true, schema: *text}]
    get:
      operationId: getRun
      summary: A run, as `wfrun show --json` gives it
      parameters:
        - name: wait
          in: query
          description: Hold the reply for up to this many seconds while the run is running.
          schema: {type: integer, minimum: 0, maximum: 300}
        - {name: detail, in: query, description: Add each step's output., schema: {type: boolean}}
      responses:
        "200":
          description: The run.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: *error

  /v1/runs/{run}/events:
    parameters: *in_run
    get:
      operationId: followRun
      summary: The run's events from its start, as server-sent events
      description: >-
        Each has its `seq` as id, its `type` as event, and its JSON as data. The stream stays open
        while the run is running or waiting, and then closes after an `end` event with the status.
        While a model writes an answer, `delta` events hold its `step` and the next `text`. A `discard`
        voids the deltas of its `step`, or without one, all. These two have no id, and are not stored.
      parameters:
        - {name: after, in: query, schema: *count}
        - {name: Last-Event-ID, in: header, schema: *count}
      responses:
        "200": {description: The stream., content: {text/event-stream: {schema: *text}}}
        default: *error

  /v1/runs/{run}/graph:
    parameters: *in_run
    get:
      operationId: getGraph
      summary: The top-level steps of the run's own version of its workflow
      responses:
        "200":
          description: Each node waits for those at the positions in `after`. A `join` does no work.
          content:
            application/json:
              schema:
                type: object
                required: [nodes]
                properties:
                  description: *text
                  nodes:
                    type: array
                    items:
                      type: object
                      required: [kind, after]
                      properties:
                        id: *text
                        kind: *text
                        tool: *text
                        risk: &risk {enum: [read, write, destructive]}
                        after: {type: array, items: *count}
        default: *error

  /v1/runs/{run}/calls:
    parameters: *in_run
    get:
      operationId: listCalls
      summary: Each attempt of each tool and model call, oldest first
      parameters:
        - {name: step, in: query, description: Only of this step and those inside it., schema: *text}
        - *limit
        - *cursor
      responses:
        "200":
          description: >-
            One page, which ends early once it has some megabytes. A tool call has `args` and
            `output`; a model call has `request` and `reply`.
          content:
            application/json:
              schema:
                type: object
                required: [calls, next]
                properties:
                  next: *maybe_text
                  calls:
                    type: array
                    items:
                      type: object
                      required: [id, step, kind, status, started]
                      properties:
                        id: *count
                        retried: {type: boolean, description: "It did not succeed, and was made again."}
                        request:
                          type: object
                          properties:
                            continues:
                              description: >-
                                The conversation starts with the first `messages` of that `call`, which
                                is on this page. Absent fields are as in that call's request.
                              type: object
                              properties: {call: *count, messages: *count}
                        step: *text
                        kind: {enum: [tool, model]}
                        status: {enum: [started, succeeded, failed, in_doubt]}
                        started: *time
                        ms: *count
        default: *error

  /v1/runs/{run}/logs:
    parameters: *in_run
    get:
      operationId: listLogs
      summary: The events that are stored so far, oldest first
      parameters:
        - {name: step, in: query, description: Only of this step and those inside it., schema: *text}
        - *limit
        - *cursor
      responses:
        "200":
          description: One page. An event is as in `/events`; that of a call has the tool's `stderr`.
          content:
            application/json:
              schema:
                type: object
                required: [events, next]
                properties:
                  next: *maybe_text
                  events: {type: array, items: {type: object, required: [seq, time, type]}}
        default: *error

  /v1/runs/{run}/artifacts:
    parameters: *in_run
    get:
      operationId: listArtifacts
      summary: The files that the run made
      responses:
        "200":
          description: All of them.
          content:
            application/json:
              schema:
                type: object
                required: [artifacts]
                properties:
                  artifacts:
                    type: array
                    items:
                      type: object
                      required: [name, path, step, bytes, type, url, link]
                      properties:
                        name: *text
                        path: {type: string, description: As it stands in the run's outputs.}
                        step: *text
                        bytes: *count
                        type: *text
                        url: {type: string, description: Needs the token.}
                        link: {type: string, description: "Opens without a token, for an hour."}
        default: *error

  /v1/runs/{run}/artifacts/{name}:
    parameters:
      - *run_id
      - {name: name, in: path, required: true, description: It may hold slashes., schema: *text}
    get:
      operationId: getArtifact
      summary: One file
      responses:
        "200": {description: Its bytes., content: {"*/*": {}}}
        default: *error

  /v1/runs/{run}/cancel:
    parameters: *in_run
    post:
      operationId: cancelRun
      summary: End the run for good, and run its `finally` steps
      description: A run that cannot be replayed is cancelled without them, and its `error` says so.
      security: *run
      responses:
        "202": *accepted
        "409": {$ref: "#/components/responses/Error", description: It has succeeded.}
        default: *error

  /v1/runs/{run}/resume:
    parameters: *in_run
    post:
      operationId: resumeRun
      summary: Try a failed, partial or interrupted run again, keeping its finished work
      description: This also takes up a run that was set aside after three crashes in a row.
      security: *run
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                from: {type: string, description: "A top-level step to do again, with all that follows from it. The run may have succeeded."}
      responses:
        "202": *accepted
        "409": {$ref: "#/components/responses/Error", description: It is active or was cancelled.}
        default: *error

  /v1/requests:
    get:
      operationId: listRequests
      summary: What waits for a person, oldest first
      parameters:
        - {name: run, in: query, schema: *text}
        - {name: tool, in: query, schema: *text}
        - *limit
        - *cursor
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [requests, next]
                properties:
                  next: *maybe_text
                  requests: &requests {type: array, items: &request {$ref: "#/components/schemas/Request"}}
        default: *error

  /v1/requests/{request}:
    parameters: [{name: request, in: path, required: true, schema: *text}]
    post:
      operationId: decide
      summary: Decide a request; its run then goes on by itself
      description: >-
        An approval takes approve or reject; a question answer or reject; an in_doubt done, retry or
        fail; a budget approve, answer (new limits) or reject.
      security: [{token: [approve]}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [decision]
              additionalProperties: false
              properties:
                decision: {enum: [approve, reject, answer, done, retry, fail]}
                value: {description: "The answer, or the output of `done`."}
                reason: {type: string, description: Of a rejection.}
                args: {type: object, description: "With approve: new values for arguments under the request's `edit`. If one is refused (400), it still waits."}
      responses:
        "200": {description: The request as decided., content: {application/json: {schema: *request}}}
        "409": {$ref: "#/components/responses/Error", description: It was decided or withdrawn.}
        default: *error

  /v1/triggers:
    get:
      operationId: listTriggers
      summary: The tenant's triggers, and the workflows that do not compile
      responses:
        "200":
          description: As the files are now.
          content:
            application/json:
              schema:
                type: object
                required: [triggers, broken]
                properties:
                  triggers: {type: array, items: {$ref: "#/components/schemas/Trigger"}}
                  broken:
                    type: array
                    items:
                      type: object
                      required: [file, error]
                      properties: {file: *text, workflow: *text, error: {$ref: "#/components/schemas/Fault"}}
        default: *error

  /v1/triggers/{trigger}/pause:
    parameters: &trigger_id [{name: trigger, in: path, required: true, schema: *text}]
    post:
      operationId: pauseTrigger
      summary: Keep a trigger from starting runs
      description: Its times pass, its events and files wait, and its webhook answers 503.
      security: *run
      responses: &trigger_reply
        "200":
          description: The trigger.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Trigger"}
        default: *error

  /v1/triggers/{trigger}/resume:
    parameters: *trigger_id
    post:
      operationId: resumeTrigger
      summary: End a trigger's pause
      security: *run
      responses: *trigger_reply

  /v1/deliveries:
    get:
      operationId: listDeliveries
      summary: What became of the latest firings, newest first
      description: The last 200 of each trigger and outcome are kept.
      parameters:
        - {name: trigger, in: query, schema: *text}
        - {name: workflow, in: query, schema: *text}
        - {name: outcome, in: query, description: "One, or several between commas.", schema: *text}
        - *limit
      responses:
        "200":
          description: The newest.
          content:
            application/json:
              schema:
                type: object
                required: [deliveries]
                properties:
                  deliveries: {type: array, items: {$ref: "#/components/schemas/Delivery"}}
        default: *error

  /v1/events:
    post:
      operationId: sendEvent
      summary: Send an event to the runs that wait for it, and to the triggers that it fires
      security: *run
      parameters:
        - name: Idempotency-Key
          in: header
          description: The same key and event give the first one again.
          schema: *text
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              additionalProperties: false
              properties:
                name: *text
                key: {type: [string, number], description: What it is about. 42 and "42" are one key.}
                value: {description: The output of each wait that takes it.}
      responses:
        "202":
          description: The event is on the disk.
          content:
            application/json:
              schema:
                type: object
                required: [id, name, key, time, repeated, woke, refused]
                properties:
                  id: {type: integer}
                  name: *text
                  key: *text
                  time: {type: string, format: date-time}
                  repeated: {type: boolean, description: It was sent before under this Idempotency-Key.}
                  woke: {type: array, description: The runs that were waiting for it., items: *text}
                  refused:
                    type: array
                    description: The runs that wait on, since the value does not fit their `returns`.
                    items: {type: object, properties: {run: *text, message: *text}}
        "409": {$ref: "#/components/responses/Error", description: The key was used for another event.}
        default: *error

  /v1/files:
    post:
      operationId: uploadFile
      summary: Store a file in the tenant's working folder, to name in an input
      security: *run
      parameters: [{name: name, in: query, required: true, schema: *text}]
      requestBody: {required: true, content: {application/octet-stream: {}}}
      responses:
        "201":
          description: It is stored.
          content:
            application/json:
              schema: {type: object, required: [path, bytes], properties: {path: *text, bytes: *count}}
        "413": {$ref: "#/components/responses/Error", description: "It is too large, or the tenant's quota or the disk is full."}
        default: *error

  /v1/workflows:
    get:
      operationId: listWorkflows
      summary: What can be started, as the files are now
      responses:
        "200":
          description: One that does not compile has only `name` and `error`.
          content:
            application/json:
              schema:
                type: object
                required: [workflows]
                properties:
                  workflows:
                    type: array
                    items:
                      type: object
                      required: [name]
                      properties:
                        name: *text
                        description: *maybe_text
                        inputs: {type: object, description: A JSON Schema.}
                        outputs: {type: object, description: A JSON Schema of their names and types.}
                        tools: {type: array, items: {type: object, properties: {name: *text, risk: *risk}}}
                        error: &fault {$ref: "#/components/schemas/Fault"}
        default: *error

  /v1/me:
    get:
      operationId: getCaller
      summary: The caller's tenant and scopes
      responses:
        "200":
          description: "`pending` counts the requests that wait."
          content:
            application/json:
              schema:
                type: object
                required: [tenant, scopes, pending, goals, version]
                properties:
                  tenant: *text
                  name: *text
                  scopes: {type: array, items: {enum: [read, run, approve]}}
                  pending: *count
                  goals: {type: boolean}
                  version: *text
        default: *error

  /metrics:
    get:
      operationId: getMetrics
      summary: The tenant's figures, for Prometheus
      responses:
        "200": {description: The text format., content: {text/plain: {schema: *text}}}
        default: *error

  /hooks/{hook}:
    parameters:
      - {name: hook, in: path, required: true, schema: *text}
    post:
      operationId: deliver
      summary: Deliver a webhook of the default tenant
      description: It needs no token, but what the trigger's `verify` asks for. A 401 says what that is.
      security: []
      requestBody: &delivery
        content:
          application/json: {}
          application/x-www-form-urlencoded: {}
          text/*: {}
      responses: &fates
        "202":
          description: It has made a run, which is on the disk.
          content: &fate
            application/json:
              schema:
                type: object
                properties:
                  outcome: {enum: [accepted, repeated, filtered]}
                  run: {type: string, description: "The new run, or that of the delivery which this repeats."}
                  challenge: {description: Only in the reply to Slack's url_verification.}
        "200":
          description: It is a repeat, or is not wanted. A command, click or dialog in Slack gets an empty 200 instead of these two replies.
          content: *fate
        default: {$ref: "#/components/responses/Error"}
  /hooks/{tenant}/{name}:
    parameters:
      - {name: tenant, in: path, required: true, schema: *text}
      - {name: name, in: path, required: true, schema: *text}
    post:
      operationId: deliverToTenant
      summary: Deliver a webhook whose trigger has a `tenant`
      security: []
      requestBody: *delivery
      responses: *fates
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the server takes work
      security: []
      responses:
        "200":
          description: It does.
          content: {application/json: {schema: {type: object, properties: {status: {const: ok}}}}}
        "503": {$ref: "#/components/responses/Error", description: "It is stopping, or its disk is full or takes no writes."}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: From `wfrun token create`.}
  responses:
    Error:
      description: >-
        400 a malformed request or a bad input, 401 no good token, 403 a missing scope, 404 no such
        thing, 409 a conflict, 413 too large, 429 past a limit, 500 a broken workflow file or state,
        503 stopping.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties: {error: *fault, diagnostics: {type: array, items: {type: object}}}
  schemas:
    Status: {enum: [running, waiting, succeeded, partial, failed, interrupted, cancelled]}
    Fault:
      type: object
      required: [kind, message]
      properties:
        {kind: *text, message: *text, hint: *maybe_text, step: *text, status: {type: integer}}
    Request:
      type: object
      required: [id, run, kind, step, tool, args, created]
      properties:
        id: *text
        run: *text
        workflow: *text
        kind: {enum: [approval, question, in_doubt, budget, timer, event]}
        step: *maybe_text
        tool: *maybe_text
        args: {type: [object, "null"]}
        message: {type: string, description: "The question, or why a person is needed."}
        about: {type: string, description: What the workflow's author tells the approver.}
        to: {type: array, items: *text, description: "Only a token with one of these names may decide; any other gets 403."}
        edit: {type: object, description: The schema of each argument that an approver may change.}
        edited: {type: object, description: Those that the approver did change.}
        rules: {type: array, items: *text, description: "The rules with `else: ask` that the call does not meet."}
        saw: {type: object, description: The values that those rules saw.}
        risk: *risk
        action: {description: The command or HTTP request that would run.}
        files: {type: array, description: The files that the arguments name., items: {type: object}}
        schema: {description: The JSON Schema of `value`.}
        events:
          type: array
          description: What a request of the kind `event` waits for.
          items: {type: object, properties: {name: *text, key: *text}}
        due: *time
        default: {description: "Of a question: the answer, if `value` is left out."}
        created: *time
        decision: *text
        by: *text
    Trigger:
      type: object
      required: [id, workflow, file, kind, name, next, paused]
      properties:
        id: *text
        workflow: *text
        file: *text
        tenant: *text
        kind: &trigger_kind {enum: [schedule, every, webhook, files, event]}
        name: {type: string, description: "The cron line, interval, pattern or name, as written."}
        timezone: *text
        missed: {enum: [latest, all, skip]}
        path: {type: string, description: "Of a webhook's URL, or of the files on the server."}
        next: {type: array, items: *time, description: The next three times of a schedule.}
        paused: {type: boolean}
        held_by: {type: string, description: The run whose end a schedule waits for.}
        error: {$ref: "#/components/schemas/Fault", description: Its workflow is broken.}
        warning: {$ref: "#/components/schemas/Fault", description: Why it cannot fire as things are.}
        last: {$ref: "#/components/schemas/Delivery", description: The newest that made a run.}
        last_refusal: {$ref: "#/components/schemas/Delivery", description: If there was one since.}
    Delivery:
      type: object
      required: [trigger, workflow, kind, name, outcome, time]
      properties:
        trigger: *text
        workflow: *text
        kind: *trigger_kind
        name: *text
        outcome: {enum: [accepted, repeated, filtered, refused]}
        time: *time
        delivery: {type: string, description: "The time that was due, the sender's id, the file or the event's key."}
        reason: *text
        run: *text
        status: {$ref: "#/components/schemas/Status", description: "Of that run, while it is kept."}
    Run:
      type: object
      required: [run, workflow, status, outputs, error, steps, pending, usage]
      properties:
        run: *text
        workflow: *text
        status: *status
        queued: *queued
        state: {type: object, description: "The saved values that it read, without the defaults."}
        saved: {type: object, description: The state as it left it.}
        behind:
          type: array
          description: The runs at the head of each line that it waits in.
          items:
            type: object
            properties:
              run: {type: string}
              status: {type: string}
              turn: {type: string, description: What the line is for.}
        trigger:
          type: object
          description: What started it.
          properties: {id: *text, kind: *trigger_kind, name: *text, delivery: *text}
        served: {type: boolean, description: A live server carries it on.}
        inputs: {type: object}
        outputs: {type: object}
        error: {oneOf: [{type: "null"}, *fault]}
        pending: *requests
        warnings:
          type: array
          description: The first 100 that differ, such as those of checks with `warn`.
          items: {type: object, required: [message], properties: {message: *text, step: *text, hint: *text}}
        refusals:
          type: array
          description: The first 100 calls that a rule refused, if there are any. Long values are cut.
          items:
            type: object
            required: [tool, args, rule, message, saw]
            properties:
              step: *text
              tool: *text
              args: {type: object}
              rule: *text
              message: *text
              hint: *text
              saw: {type: object, description: From each part of the rule that decided it to its value.}
        created: *time
        updated: *time
        steps:
          type: array
          items:
            type: object
            required: [id, kind, status, attempts, decided_by]
            properties:
              id: *text
              kind: *text
              tool: *text
              status: *text
              attempts: *count
              decided_by: {enum: [author, model, fallback, person]}
              summary: *text
              output: {}
              each:
                type: array
                description: "With `detail`, of a loop: its first 100 items, and up to 100 later ones that failed or wait."
                items: {type: object, properties: {index: *count, status: *text, item: {}, error: *fault}}
              error: *fault
              started: *time
              ms: *count
        usage:
          type: object
          properties:
            model_calls: *count
            input_tokens: *count
            output_tokens: *count
            tool_calls: *count
        artifacts:
          type: array
          items: {type: object, properties: {path: *text, step: *text, bytes: *count}}

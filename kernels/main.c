#include "kernel.h"

#include "base/json.h"
#include "chart/chart.h"
#include "common/confine.h"
#include "common/paths.h"
#include "db/query.h"
#include "email/email.h"
#include "file/file_tools.h"
#include "log/analysis.h"
#include "report/report.h"
#include "result/read.h"
#include "table/sales/reconcile.h"
#include "table/tools/tools.h"
#include "text/text_tools.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_ARGUMENT_BYTES = 256 << 20, EXIT_IN_DOUBT = 75 };

static const struct {
    const char *name;
    wf_kernel *run;
    struct wf_kernel_needs needs;
} kernels[] = {
    /* Files, logs and services */
    {"file.read", wf_kernel_file_read, {0}},
    {"file.text", wf_kernel_file_text, {0}},
    {"file.list", wf_kernel_file_list, {0}},
    {"file.write", wf_kernel_file_write, {.reads = "like", .changes_folder = true}},
    {"file.write.probe", wf_kernel_file_write_probe, {.reads = "like"}},
    {"file.edit", wf_kernel_file_edit, {.changes_folder = true}},
    {"file.delete", wf_kernel_file_delete, {.changes_folder = true}},
    {"result.read", wf_kernel_result_read, {0}},
    {"log.analyze", wf_kernel_log_analyze, {0}},
    /* SQLite makes two files beside a database in WAL mode, even to read it. */
    {"db.query", wf_kernel_db_query, {.changes_folder = true, .spills = true}},
    {"email.send", wf_kernel_email_send, {.reads = "attachments.*", .sends_mail = true}},

    /* Tables */
    {"data.inspect", wf_data_inspect, {.spills = true}},
    {"data.clean", wf_data_clean, {.spills = true}},
    {"data.aggregate", wf_data_aggregate, {.spills = true}},
    {"data.analyze", wf_data_analyze, {.spills = true}},
    {"data.outliers", wf_data_outliers, {.spills = true}},
    {"data.reconcile", wf_data_reconcile, {.spills = true}},
    {"data.query", wf_data_query, {.reads = "tables.* tables.*.path", .spills = true}},

    /* Text, charts and reports */
    {"chart.render", wf_chart_render, {0}},
    {"report.generate",
     wf_report_generate,
     {.reads = "images.* images.*.path sections.*.images.* sections.*.images.*.path"}},
    {"text.columns", wf_text_columns, {.spills = true}},
    {"text.keywords", wf_text_keywords, {.spills = true}},
    {"text.sentiment", wf_text_sentiment, {.reads = "lexicon", .spills = true}},

    {0},
};

static const struct wf_value *run(const char *name, struct wf_kernel_call *call,
                                  struct wf_error *err) {
    size_t row = 0;
    while (kernels[row].name && strcmp(kernels[row].name, name) != 0)
        row++;
    if (!kernels[row].name) {
        wf_error_set(err, WF_ERR_INPUT, "there is no built-in tool '%s'", name);
        wf_error_hint(err, "wfkernel is a helper of wfrun; use `wfrun call TOOL name=value ...`");
        return NULL;
    }
    struct wf_str text;
    if (!wf_fd_read(call->arena, STDIN_FILENO, "the arguments", MAX_ARGUMENT_BYTES, &text, err))
        return NULL;
    call->args = wf_json_parse_record(call->arena, text, err);
    if (!call->args)
        return NULL;
    wf_paths_adopt(call);
    wf_kernel_confine(call, &kernels[row].needs);
    return kernels[row].run(call, err);
}

int main(int argc, char **argv) {
    struct wf_arena arena = {0};
    struct wf_error err = {0};
    const char *artifacts = getenv("WFRUN_ARTIFACTS");
    struct wf_kernel_call call = {.arena = &arena, .artifacts = artifacts ? artifacts : "."};
    const struct wf_value *output = run(argc > 1 ? argv[1] : "", &call, &err);
    int status = EXIT_SUCCESS;
    if (output) {
        if (puts(wf_json(&arena, output)) < 0 || fflush(stdout) != 0)
            status = EXIT_IN_DOUBT;
    } else {
        fprintf(stderr, "%s\n", err.message);
        if (err.hint[0])
            fprintf(stderr, "hint: %s\n", err.hint);
        status = call.in_doubt ? EXIT_IN_DOUBT : EXIT_FAILURE;
    }
    wf_arena_release(&arena);
    return status;
}

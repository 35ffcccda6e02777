#include "kernel.h"

#include "base/json.h"
#include "chart/chart.h"
#include "db/query.h"
#include "email/email.h"
#include "file/file_tools.h"
#include "log/analysis.h"
#include "report/report.h"
#include "result/read.h"
#include "table/tools.h"
#include "text/text_tools.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_ARGUMENT_BYTES = 256 << 20, EXIT_IN_DOUBT = 75 };

static const struct {
    const char *name;
    wf_kernel *run;
} kernels[] = {
    /* Files, logs and services */
    {"file.read", wf_kernel_file_read},
    {"file.list", wf_kernel_file_list},
    {"file.write", wf_kernel_file_write},
    {"file.write.probe", wf_kernel_file_write_probe},
    {"file.edit", wf_kernel_file_edit},
    {"file.delete", wf_kernel_file_delete},
    {"result.read", wf_kernel_result_read},
    {"log.analyze", wf_kernel_log_analyze},
    {"db.query", wf_kernel_db_query},
    {"email.send", wf_kernel_email_send},

    /* Tables */
    {"data.inspect", wf_data_inspect},
    {"data.clean", wf_data_clean},
    {"data.aggregate", wf_data_aggregate},
    {"data.analyze", wf_data_analyze},
    {"data.outliers", wf_data_outliers},
    {"data.query", wf_data_query},

    /* Text, charts and reports */
    {"chart.render", wf_chart_render},
    {"report.generate", wf_report_generate},
    {"text.columns", wf_text_columns},
    {"text.keywords", wf_text_keywords},
    {"text.sentiment", wf_text_sentiment},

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
    return call->args ? kernels[row].run(call, err) : NULL;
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

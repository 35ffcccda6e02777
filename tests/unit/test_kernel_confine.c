/* Each row confines a child process, which then opens one file. */
#include "unit.h"

#include "common/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum verdict { OPENED, DENIED, NO_LANDLOCK, OTHER };

static const struct row {
    const char *name, *args;
    struct wf_kernel_needs needs;
    const char *file;
    int flags;
    enum verdict want;
} rows[] = {
    {"reads_its_path", "{'path':'in/a'}", {0}, "in/a", O_RDONLY, OPENED},
    {"reads_no_neighbour", "{'path':'in/a'}", {0}, "in/b", O_RDONLY, DENIED},
    {"writes_no_input", "{'path':'in/a'}", {0}, "in/a", O_WRONLY, DENIED},
    {"writes_artifacts", "{}", {0}, "made/new", O_WRONLY | O_CREAT, OPENED},
    {"reads_a_nested_path",
     "{'all':[{'path':'in/b'}]}",
     {.reads = "one all.*.path"},
     "in/b",
     O_RDONLY,
     OPENED},
    {"reads_no_other_field",
     "{'all':[{'caption':'in/b'}]}",
     {.reads = "all.* all.*.path"},
     "in/b",
     O_RDONLY,
     DENIED},
    {"writes_beside_its_path",
     "{'path':'in/x/y'}",
     {.changes_folder = true},
     "in/new",
     O_WRONLY | O_CREAT,
     OPENED},
    {"writes_no_higher",
     "{'path':'in/a'}",
     {.changes_folder = true},
     "new",
     O_WRONLY | O_CREAT,
     DENIED},
};

static enum verdict try_confined(const struct row *row, const char *folder) {
    struct wf_arena arena = {0};
    struct wf_error err;
    if (chdir(folder) != 0 || !wf_make_folders("in", 0700, &err) ||
        !wf_make_folders("made", 0700, &err) || !wf_file_replace("in/a", wf_str_of("a"), &err) ||
        !wf_file_replace("in/b", wf_str_of("b"), &err))
        return OTHER;
    const struct wf_kernel_call call = {
        .arena = &arena, .args = json_quoted(&arena, row->args), .artifacts = "made"};
    if (!wf_kernel_confine(&call, &row->needs))
        return NO_LANDLOCK;
    if (open(row->file, row->flags | O_CLOEXEC, 0600) >= 0)
        return OPENED;
    return errno == EACCES ? DENIED : OTHER;
}

static void test_row(void **state) {
    const struct row *row = *state;
    char folder[] = "/tmp/wfrun-confine-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const pid_t child = fork();
    if (child == 0)
        _exit((int)try_confined(row, folder));
    int status = 0;
    struct wf_error err;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(wf_remove_tree(folder, &err) && WIFEXITED(status));
    if (WEXITSTATUS(status) == NO_LANDLOCK)
        skip();
    assert_int_equal(WEXITSTATUS(status), row->want);
}

int main(void) {
    ROW_TESTS(tests, rows, test_row);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

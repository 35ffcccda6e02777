#include "unit.h"

#include "base/clock.h"
#include "base/file.h"
#include "io/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 20000, MAX_OUTPUT = 8 << 20 };

/* Leaves a background process, one in a session of its own, and a daemon. Each writes its id. */
#define SPAWN_TREE                                                                                 \
    "sleep 100 & echo $! >>pids; setsid sleep 100 & echo $! >>pids; "                              \
    "(setsid sh -c 'sleep 100 & echo $! >>pids; touch ready; wait' &); echo $$ >>pids; "           \
    "until [ -e ready ]; do sleep 0.01; done; touch grown; "

struct fixture {
    const void *row;
    struct wf_arena arena;
    struct wf_keepers *keepers;
    char *folder;
    struct wf_command command;
    struct wf_str input;
    struct wf_wait wait;
    struct wf_process_result result;
    struct wf_error err;
};

static int set_up(void **state) {
    static const char *const env[] = {"PATH=/usr/bin:/bin", "GREETING=a b", NULL};
    struct fixture *f = wf_calloc(1, sizeof *f);
    const char *build = getenv("WFRUN_BUILD");
    f->row = *state;
    f->keepers = wf_keepers_new(wf_format(&f->arena, "%s/wfkeeper", build ? build : "build"));
    f->folder = mkdtemp(wf_strdup(&f->arena, "/tmp/wfrun-process-XXXXXX"));
    f->command = (struct wf_command){.env = env, .cwd = f->folder, .lock_fd = -1};
    f->wait = wf_wait_within((struct wf_wait){0}, PATIENCE_MS);
    *state = f;
    return f->folder == NULL;
}

static int tear_down(void **state) {
    struct fixture *f = *state;
    wf_keepers_free(f->keepers);
    wf_remove_tree(f->folder, &f->err);
    wf_arena_release(&f->arena);
    free(f);
    return 0;
}

static const char *path_of(struct fixture *f, const char *name) {
    return wf_path_join(&f->arena, f->folder, name);
}

static void write_file(struct fixture *f, const char *name, const char *text, mode_t mode) {
    assert_true(wf_file_replace(path_of(f, name), wf_str_of(text), &f->err));
    assert_int_equal(chmod(path_of(f, name), mode), 0);
}

static enum wf_process_end run(struct fixture *f, const char *const *argv) {
    f->command.argv = argv;
    wf_process_run(f->keepers, &f->arena, &f->command, f->input, MAX_OUTPUT, f->wait, &f->result,
                   &f->err);
    f->command.argv = NULL;
    return f->result.end;
}

static enum wf_process_end shell(struct fixture *f, const char *script) {
    return run(f, (const char *const[]){"sh", "-c", script, NULL});
}

static void await_file(const char *path) {
    const struct wf_wait patience = wf_wait_within((struct wf_wait){0}, PATIENCE_MS);
    while (access(path, F_OK) != 0 && wf_sleep(patience, 2)) {
    }
}

static void assert_tree_is_dead(struct fixture *f) {
    struct wf_str pids, status;
    assert_true(wf_file_read(&f->arena, path_of(f, "pids"), 4096, &pids, &f->err));
    int count = 0;
    for (char *rest = (char *)pids.ptr; *rest; rest++, count++) {
        const char *path = wf_format(&f->arena, "/proc/%ld/stat", strtol(rest, &rest, 10));
        if (wf_file_read(&f->arena, path, 4096, &status, &f->err))
            assert_contains(status.ptr, ") Z ");
    }
    assert_int_equal(count, 4);
}

static const struct ending_case {
    const char *name, *script;
    enum wf_process_end end;
    int code;
    const char *output, *errors;
} endings[] = {
    {"streams", "echo \"$GREETING\"; echo oops >&2; exit 3", WF_PROCESS_EXITED, 3, "a b\n",
     "oops\n"},
    {"exit_127_is_a_failure_not_a_refusal", "exit 127", WF_PROCESS_EXITED, 127, "", ""},
    {"signal", "kill -USR1 $$", WF_PROCESS_SIGNALLED, SIGUSR1, "", ""},
    {"killing_its_group_spares_the_keeper", "kill -9 0", WF_PROCESS_SIGNALLED, SIGKILL, "", ""},
    {"empty_input_ends", "cat", WF_PROCESS_EXITED, 0, "", ""},
    {"only_three_descriptors", "ls /proc/$$/fd; :", WF_PROCESS_EXITED, 0, "0\n1\n2\n", ""},
    {"default_signals", "exec grep -E '^Sig(Blk|Ign)' /proc/self/status", WF_PROCESS_EXITED, 0,
     "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n", ""},
};

static void test_ending(void **state) {
    struct fixture *f = *state;
    const struct ending_case *row = f->row;
    f->command.lock_fd = open("/dev/null", O_RDONLY);
    assert_int_equal(shell(f, row->script), row->end);
    close(f->command.lock_fd);
    assert_int_equal(f->result.code, row->code);
    assert_string_equal(f->result.output.ptr, row->output);
    assert_string_equal(f->result.errors.ptr, row->errors);
}

static const struct refusal_case {
    const char *name, *program, *contents;
    mode_t mode;
    const char *message, *hint;
} refusals[] = {
    {"not_on_path", "no-such-tool", NULL, 0, "'no-such-tool': not found on the PATH", "install"},
    {"whole_line", "ls -l", NULL, 0, "not found", "`shell`"},
    {"missing_file", "./tool", NULL, 0, "no such file", ""},
    {"folder", "/tmp", NULL, 0, "Is a directory", ""},
    {"not_executable", "./tool", "#!/bin/sh\n", 0644, "not executable", "chmod +x"},
    {"no_first_line", "./tool", "echo hi\n", 0755, "no #! line", "#!/bin/sh"},
    {"windows_line_endings", "./tool", "#!/bin/sh\r\n", 0755, "interpreter", "CRLF"},
};

static void test_refusal(void **state) {
    struct fixture *f = *state;
    const struct refusal_case *row = f->row;
    if (row->contents)
        write_file(f, "tool", row->contents, row->mode);
    assert_int_equal(run(f, (const char *const[]){row->program, NULL}), WF_PROCESS_NOT_STARTED);
    assert_contains(f->err.message, row->message);
    assert_contains(f->err.hint, row->hint);
}

static char *filler(struct fixture *f, size_t length) {
    return memset(wf_arena_alloc(&f->arena, length + 1, 1), 'x', length);
}

static void test_other_refusals(void **state) {
    struct fixture *f = *state;
    assert_int_equal(run(f, (const char *const[]){"echo", filler(f, 4 << 20), NULL}),
                     WF_PROCESS_NOT_STARTED);
    assert_contains(f->err.hint, "`stdin`");
    f->command.cwd = path_of(f, "gone");
    assert_int_equal(shell(f, ":"), WF_PROCESS_NOT_STARTED);
    assert_contains(f->err.message, "cannot enter the folder");
    wf_keepers_free(f->keepers);
    f->keepers = wf_keepers_new(path_of(f, "wfkeeper"));
    assert_int_equal(shell(f, ":"), WF_PROCESS_NOT_STARTED);
    assert_contains(f->err.hint, "beside wfrun");
    f->wait.deadline_ms = 1;
    assert_int_equal(shell(f, ":"), WF_PROCESS_NOT_STARTED);
    assert_int_equal(f->err.kind, WF_ERR_TIMEOUT);
}

static void test_large_streams(void **state) {
    struct fixture *f = *state;
    f->input = wf_str_of(filler(f, MAX_OUTPUT));
    assert_int_equal(shell(f, "tee /dev/stderr; printf end >&2"), WF_PROCESS_EXITED);
    assert_true(wf_str_equal(f->result.output, f->input));
    assert_int_equal(f->result.errors.len, 64 * 1024);
    assert_true(wf_ends_with(f->result.errors.ptr, "xend"));
    assert_int_equal(shell(f, "exec <&-; echo unread"), WF_PROCESS_EXITED);
    assert_int_equal(shell(f, "cat; printf 1"), WF_PROCESS_OVERFLOWED);
    assert_int_equal(shell(f, "trap '' TERM; yes"), WF_PROCESS_OVERFLOWED);
    assert_int_equal(f->result.output.len, MAX_OUTPUT);
    assert_int_equal(shell(f, "echo next"), WF_PROCESS_EXITED);
    assert_string_equal(f->result.output.ptr, "next\n");
}

static void test_exit_ends_the_tree(void **state) {
    struct fixture *f = *state;
    assert_int_equal(shell(f, SPAWN_TREE "echo done"), WF_PROCESS_EXITED);
    assert_false(wf_wait_expired(f->wait));
    assert_string_equal(f->result.output.ptr, "done\n");
    assert_tree_is_dead(f);
}

static void test_timeout(void **state) {
    struct fixture *f = *state;
    const struct wf_wait patience = f->wait;
    assert_int_equal(shell(f, ":"), WF_PROCESS_EXITED);
    f->wait = wf_wait_within(f->wait, 100);
    assert_int_equal(shell(f, "trap '' TERM; sleep 100 & wait"), WF_PROCESS_TIMED_OUT);
    assert_false(wf_wait_expired(patience));
}

struct canceller {
    const char *once_exists;
    struct wf_cancel *cancel;
};

static void *cancel_later(void *argument) {
    const struct canceller *canceller = argument;
    await_file(canceller->once_exists);
    wf_cancel_raise(canceller->cancel);
    return NULL;
}

static void test_cancel_ends_the_tree(void **state) {
    struct fixture *f = *state;
    struct canceller canceller = {path_of(f, "grown"), wf_cancel_new()};
    f->wait.cancel = canceller.cancel;
    pthread_t thread;
    pthread_create(&thread, NULL, cancel_later, &canceller);
    const enum wf_process_end end = shell(f, SPAWN_TREE "wait");
    pthread_join(thread, NULL);
    wf_cancel_free(canceller.cancel);
    assert_int_equal(end, WF_PROCESS_CANCELLED);
    assert_tree_is_dead(f);
}

static void test_keeper_is_reused_or_replaced(void **state) {
    struct fixture *f = *state;
    shell(f, "echo $PPID");
    for (int round = 0; round < 10; round++) {
        const char *keeper = f->result.output.ptr;
        shell(f, "echo $PPID");
        assert_string_equal(f->result.output.ptr, keeper);
        assert_int_equal(kill((pid_t)strtol(keeper, NULL, 10), SIGKILL), 0);
        assert_int_equal(shell(f, "echo $PPID"), WF_PROCESS_EXITED);
        assert_string_not_equal(f->result.output.ptr, keeper);
    }
}

static void test_keeper_killed_in_a_call(void **state) {
    struct fixture *f = *state;
    assert_int_equal(shell(f, SPAWN_TREE "kill -9 $PPID; wait"), WF_PROCESS_LOST);
    assert_tree_is_dead(f);
    assert_int_equal(shell(f, ":"), WF_PROCESS_EXITED);
}

static void test_engine_killed(void **state) {
    struct fixture *f = *state;
    for (int round = 0; round < 5; round++) {
        const pid_t engine = fork();
        if (engine == 0) {
            f->command.lock_fd = open(path_of(f, "lock"), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
            flock(f->command.lock_fd, LOCK_EX);
            shell(f, SPAWN_TREE "wait");
            _exit(1);
        }
        await_file(path_of(f, "grown"));
        kill(engine, SIGKILL);
        const int lock = open(path_of(f, "lock"), O_RDWR | O_CLOEXEC);
        assert_int_equal(flock(lock, LOCK_EX), 0);
        assert_tree_is_dead(f); /* from the very moment that the lock is free */
        close(lock);
        waitpid(engine, NULL, 0);
        unlink(path_of(f, "pids"));
        unlink(path_of(f, "ready"));
        unlink(path_of(f, "grown"));
    }
}

static void confine(struct fixture *f, const char *script, const char *output) {
    if (shell(f, script) == WF_PROCESS_NOT_STARTED && strstr(f->err.message, "this system")) {
        print_message("skipped: %s\n", f->err.message);
        skip();
    }
    assert_int_equal(f->result.end, WF_PROCESS_EXITED);
    assert_string_equal(f->result.output.ptr, output);
}

static void test_confinement(void **state) {
    struct fixture *f = *state;
    shell(f, "mkdir in out; echo a >in/a; echo b >private; ln -s ../private in/link");
    const char *readable[] = {path_of(f, "in"), NULL}, *writable[] = {path_of(f, "out"), NULL};
    struct wf_confinement confinement = {readable, writable, .network = true};
    f->command.confinement = &confinement;
    confine(f, "cp in/a out/a && mkdir out/d && mv out/a out/d && cat out/d/a 2>/dev/null", "a\n");
    confine(f, "cat private in/link; ls .; cat /proc/$PPID/environ || echo closed", "closed\n");
    confine(f, "(echo >in/a) || rm in/a || touch new || ln private out/p || cat in/a", "a\n");
    shell(f, "readlink /proc/self/ns/net");
    const char *shared_network = f->result.output.ptr;
    confinement.network = false;
    confine(f, "cat in/a", "a\n");
    shell(f, "readlink /proc/self/ns/net");
    assert_contains(f->result.output.ptr, "net:");
    assert_string_not_equal(f->result.output.ptr, shared_network);
    readable[0] = path_of(f, "gone");
    assert_int_equal(shell(f, ":"), WF_PROCESS_NOT_STARTED);
    assert_contains(f->err.message, "/gone' of `sandbox.read`: No such file");
    f->command.confinement = NULL;
    confine(f, "cat private", "b\n");
}

static void test_seclusion(void **state) {
    struct fixture *f = *state;
    shell(f, "mkdir -p shut/mine/deep shut/theirs free; echo a >shut/mine/a; echo b >shut/theirs/b;"
             "echo k >key; echo d >shut/mine/deep/d; echo c >free/c; ln -s ../key free/link");
    const char *closed[] = {path_of(f, "shut/mine/deep"), path_of(f, "key"), path_of(f, "shut"),
                            path_of(f, "absent"), NULL};
    const char *open[] = {path_of(f, "shut/mine"), NULL};
    f->command.seclusion = &(struct wf_seclusion){.closed = closed, .open = open};
    confine(f, "cat shut/mine/a free/c && echo n >shut/mine/n && mv shut/mine/n free", "a\nc\n");
    confine(f,
            "for path in key free/link shut/theirs/b shut/mine/../theirs/b shut/mine/deep/d"
            " /proc/$PPID/environ /proc/$PPID/root$PWD/key; do cat $path && echo $path; done;"
            "umount shut; ls shut/theirs; (echo >key) || touch shut/new || echo closed",
            "closed\n");
    f->command.confinement = &(struct wf_confinement){(const char *[]){f->folder, NULL},
                                                      (const char *[]){NULL}, .network = true};
    confine(f, "cat key shut/theirs/b shut/mine/a; touch free/new || echo held", "a\nheld\n");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

static int run_rows(struct CMUnitTest *tests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tests[i].setup_func = set_up;
        tests[i].teardown_func = tear_down;
    }
    return _cmocka_run_group_tests("rows", tests, count, NULL, NULL);
}

int main(void) {
    signal(SIGPIPE, SIG_IGN);
    ROW_TESTS(ending_tests, endings, test_ending);
    ROW_TESTS(refusal_tests, refusals, test_refusal);
    const struct CMUnitTest tests[] = {
        TEST(test_other_refusals),
        TEST(test_large_streams),
        TEST(test_exit_ends_the_tree),
        TEST(test_timeout),
        TEST(test_cancel_ends_the_tree),
        TEST(test_keeper_is_reused_or_replaced),
        TEST(test_keeper_killed_in_a_call),
        TEST(test_engine_killed),
        TEST(test_confinement),
        TEST(test_seclusion),
    };
    return run_rows(ending_tests, WF_COUNT(endings)) + run_rows(refusal_tests, WF_COUNT(refusals)) +
           cmocka_run_group_tests(tests, NULL, NULL);
}

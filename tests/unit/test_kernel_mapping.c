#include "unit.h"

#include "common/mapping.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void test_a_file_that_is_cut_short_ends_the_tool_with_a_message(void **state) {
    (void)state;
    enum { FILE_BYTES = 1 << 20 };
    char path[] = "/tmp/wfrun-mapping-XXXXXX";
    const int fd = mkstemp(path);
    int errors[2];
    assert_int_equal(ftruncate(fd, FILE_BYTES), 0);
    assert_int_equal(pipe(errors), 0);
    const pid_t child = fork();
    if (child == 0) {
        struct wf_arena arena = {0};
        const struct wf_source *source = wf_source_open(&arena, path, NULL, &(struct wf_error){0});
        const struct wf_str text = wf_mapping_text(wf_mapping_open(&arena, source));
        dup2(errors[1], STDERR_FILENO);
        _exit(ftruncate(fd, 0) == 0 ? text.ptr[text.len - 1] : 0);
    }
    int status;
    char said[256] = "";
    close(errors[1]);
    assert_true(read(errors[0], said, sizeof said - 1) > 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE);
    assert_non_null(strstr(said, "cut short"));
    close(errors[0]);
    close(fd);
    unlink(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_file_that_is_cut_short_ends_the_tool_with_a_message)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* simulate KIND SCHEDULES FIRST_SEED PROCESSES [trace] */
#include "machine.h"
#include "schedule.h"
#include "served/scene.h"
#include "sim.h"

#include <err.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PROCESSES = 256, MOST_FAILURES = 10, HUNG_SECONDS = 120 };
/* So many schedules must come across all that their kind is meant to. */
enum { ENOUGH_SCHEDULES = 200 };

static const struct kind {
    const char *name;
    const struct sim_scene *scene; /* NULL for the life of one run */
    bool has_rules;
} kinds[] = {{"runs", NULL, false},
             {"limits", NULL, true},
             {"clocks", &sim_clocks, false},
             {"year", &sim_year, false},
             {"deliveries", &sim_deliveries, false},
             {"waits", &sim_waits, false},
             {"between", &sim_between, false},
             {"refunds", &sim_refunds, false}};

static const struct {
    const char *text, *kind;
} counts[SIM_COUNT_COUNT] = {
#define SIM_COUNT(NAME, text, kind) {text, kind},
#include "counts.def"
};

/* Shared by the processes. */
struct progress {
    const struct kind *kind;
    atomic_uint_fast64_t next_seed, finished, failures;
    atomic_int_fast64_t counts[SIM_COUNT_COUNT];
    uint64_t end_seed, seeds_in_hand[MOST_PROCESSES];
    bool is_traced;
};

static void report_failure(struct progress *progress, uint64_t seed, const char *why) {
    progress->failures++;
    printf("seed %" PRIu64 ": %s\n  to see it: make simulate KIND=%s SCHEDULES=1 SEED=%" PRIu64
           "\n",
           seed, why, progress->kind->name, seed);
    fflush(stdout);
}

static void work(struct progress *progress, size_t worker) {
    const struct kind *kind = progress->kind;
    sim_machine_open();
    for (uint64_t seed; progress->failures < MOST_FAILURES &&
                        (seed = progress->next_seed++) < progress->end_seed;) {
        progress->seeds_in_hand[worker] = seed;
        alarm(HUNG_SECONDS);
        const char *failure = kind->scene
                                  ? sim_play(kind->scene, seed, progress->is_traced)
                                  : sim_run_schedule(kind->has_rules, seed, progress->is_traced);
        if (failure)
            report_failure(progress, seed, failure);
        progress->finished++;
    }
    for (size_t i = 0; i < SIM_COUNT_COUNT; i++)
        progress->counts[i] += sim_counts[i];
}

/* A failed assertion or a hang ends a worker, and only this process can still name its seed. */
static void run_workers(struct progress *progress, size_t count) {
    pid_t workers[MOST_PROCESSES];
    for (size_t i = 0; i < count; i++) {
        workers[i] = fork();
        if (workers[i] < 0)
            err(2, "cannot start a process");
        if (workers[i] == 0) {
            work(progress, i);
            exit(0);
        }
    }
    for (size_t i = 0; i < count; i++) {
        int status;
        if (waitpid(workers[i], &status, 0) < 0)
            err(2, "cannot wait for a process");
        if (status)
            report_failure(progress, progress->seeds_in_hand[i],
                           WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                               : "its process failed");
    }
}

static void summarize(struct progress *progress, uint64_t first_seed) {
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    const double seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    printf("%s: %" PRIu64 " schedules from seed %" PRIu64 " in %.1f s of processor time: %" PRIu64
           " failed\n",
           progress->kind->name, (uint64_t)progress->finished, first_seed, seconds,
           (uint64_t)progress->failures);
    for (size_t i = 0, shown = 0; i < SIM_COUNT_COUNT; i++) {
        if (!progress->counts[i])
            continue;
        printf("%s%" PRId64 " %s",
               shown % 4 ? ", "
               : shown   ? ",\n  "
                         : "  ",
               (int64_t)progress->counts[i], counts[i].text);
        shown++;
    }
    putchar('\n');
}

static void check_reach(struct progress *progress) {
    for (size_t i = 0; i < SIM_COUNT_COUNT && progress->finished >= ENOUGH_SCHEDULES; i++) {
        if (progress->counts[i] || !WF_IS_ONE_OF(counts[i].kind, "any", progress->kind->name))
            continue;
        printf("they have come across no %s\n", counts[i].text);
        progress->failures++;
    }
}

static const struct kind *find_kind(const char *name) {
    for (size_t i = 0; i < WF_COUNT(kinds); i++)
        if (wf_text_equal(kinds[i].name, name))
            return &kinds[i];
    errx(2, "there is no kind '%s'; docs/simulation.md lists them", name);
}

static uint64_t read_number(const char *text) {
    char *end;
    const uint64_t number = strtoull(text, &end, 10);
    if (end == text || *end || text[0] == '-')
        errx(2, "'%s' is not a whole number", text);
    return number;
}

int main(int argc, char **argv) {
    if (argc != 5 && (argc != 6 || !wf_text_equal(argv[5], "trace")))
        errx(2, "usage: simulate KIND SCHEDULES FIRST_SEED PROCESSES [trace]");
    const uint64_t schedules = read_number(argv[2]), first_seed = read_number(argv[3]);
    const uint64_t processes = read_number(argv[4]);
    if (!schedules || !processes)
        errx(2, "it needs a schedule and a process");
    struct progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED)
        err(2, "cannot share memory");
    progress->kind = find_kind(argv[1]);
    progress->next_seed = first_seed;
    progress->end_seed = first_seed + schedules;
    progress->is_traced = argc == 6;
    run_workers(progress, processes < MOST_PROCESSES ? processes : MOST_PROCESSES);
    summarize(progress, first_seed);
    check_reach(progress);
    return progress->failures > 0;
}

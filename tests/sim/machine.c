#include "machine.h"

#include "base/file.h"
#include "connection.h"
#include "disk.h"
#include "journal/journal.h"
#include "sim.h"
#include "wraps.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONG_LOG_BYTES = 64 << 20 };
static const int64_t first_wall_ms = 1767225600000; /* 2026-01-01 */

static char folder[64];
static struct machine {
    int64_t now_ms;
    struct wf_app *app;
    struct wf_owned_run *owned;
    enum sim_fault planned, struck;
    int moments_left;
} machine;

int64_t sim_wall_ms(void) { return first_wall_ms + machine.now_ms; }

int64_t sim_monotonic_ms(void) { return 1 + machine.now_ms; }

void sim_machine_advance_clock(int64_t milliseconds) { machine.now_ms += milliseconds; }

int sim_getentropy(void *bytes, size_t length) {
    for (size_t i = 0; i < length; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)sim_below(256);
    return 0;
}

/* The folder's own name would reach what is stored, and with it how many pages a commit writes and
 * which write a fault strikes: a seed would not give the same schedule twice. */
char *sim_realpath(const char *path, char *resolved) {
    static const char alias[] = "/proc/self/cwd";
    char *found = real_realpath(path, resolved);
    if (found && folder[0] && wf_starts_with(found, folder)) {
        const char *rest = found + strlen(folder);
        memmove(mempcpy(found, alias, sizeof alias - 1), rest, strlen(rest) + 1);
    }
    return found;
}

int sim_fdatasync(int fd) {
    (void)fd;
    errno = ENOSPC;
    return sim_disk_sync_log() ? 0 : -1;
}

void sim_machine_plan_fault(enum sim_fault fault, int moments) {
    machine.planned = fault;
    machine.moments_left = moments;
}

void sim_machine_strike(enum sim_fault fault) {
    static const struct {
        const char *what;
        enum sim_count count;
    } faults[SIM_FAULT_COUNT] = {[SIM_KILL] = {"kill -9", SIM_KILLS},
                                 [SIM_POWER_CUT] = {"the power is cut", SIM_POWER_CUTS},
                                 [SIM_FULL_DISK] = {"the disk is full", SIM_FULL_DISKS},
                                 [SIM_INTERRUPT] = {"Ctrl-C", SIM_INTERRUPTS}};
    machine.planned = SIM_NO_FAULT;
    if (fault == SIM_INTERRUPT && !machine.owned)
        return;
    sim_trace("  ** %s", faults[fault].what);
    sim_counts[faults[fault].count]++;
    machine.struck = fault;
    if (machine.owned && fault != SIM_FULL_DISK)
        wf_owned_interrupt(machine.owned);
}

void sim_machine_pass(int moments) {
    machine.moments_left -= moments;
    if (machine.planned && machine.moments_left < 0)
        sim_machine_strike(machine.planned);
}

enum sim_fault sim_machine_fault(void) { return machine.struck; }

bool sim_machine_is_dead(void) {
    return machine.struck == SIM_KILL || machine.struck == SIM_POWER_CUT;
}

bool sim_machine_can_write(void) {
    return !sim_machine_is_dead() && machine.struck != SIM_FULL_DISK;
}

static bool may_write(void) {
    sim_machine_pass(1);
    return sim_machine_can_write();
}

struct wf_app *sim_machine_app(void) {
    if (!machine.app)
        machine.app = wf_app_new(SIM_STATE_FOLDER);
    return machine.app;
}

void sim_machine_own(struct wf_owned_run *owned) { machine.owned = owned; }

enum sim_fault sim_machine_end_command(bool exits) {
    if (exits || machine.struck) {
        wf_app_free(machine.app);
        machine.app = NULL;
    }
    const enum sim_fault struck = machine.struck;
    machine.planned = machine.struck = SIM_NO_FAULT;
    if (struck == SIM_POWER_CUT)
        sim_disk_cut_power();
    return struck;
}

void sim_machine_write_file(const char *name, const char *text) {
    const int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0 || !wf_fd_write(fd, wf_str_of(text)) || close(fd) != 0)
        err(2, "cannot write %s/%s", folder, name);
}

/* The journal looks at the real file to see whether the log is worth a checkpoint. */
static void set_up(struct sim_setup setup) {
    sim_machine_end_command(true);
    machine = (struct machine){0};
    sim_connection_set_up(
        (struct sim_connecting){.is_handed_on = !setup.is_unused && !setup.checkpoints_at_exit,
                                .checkpoint_pages = setup.checkpoint_pages});
    if (truncate(SIM_STATE_FOLDER "/state.db-wal", setup.checkpoints_at_exit ? LONG_LOG_BYTES : 0))
        err(2, "cannot use %s", folder);
}

void sim_machine_reset(struct sim_setup setup) {
    set_up(setup);
    if (setup.is_unused)
        sim_disk_erase();
    else
        sim_disk_restore();
}

static void remove_folder(void) {
    sim_machine_end_command(true);
    wf_remove_tree(folder, &(struct wf_error){0});
}

/* To make the tables takes longer than most schedules do. */
static void save_empty_state(void) {
    struct wf_error error;
    set_up((struct sim_setup){.checkpoints_at_exit = true});
    /* Small pages are quicker, and give small tables as many pages as real ones have. */
    sim_connection_set_up((struct sim_connecting){.page_bytes = 1024});
    struct wf_journal *journal = wf_journal_open(SIM_STATE_FOLDER, true, &error);
    if (!journal)
        errx(2, "%s", error.message);
    wf_journal_close(journal);
    sim_disk_save();
}

void sim_machine_open(void) {
    snprintf(folder, sizeof folder, "%s/wfrun-sim-XXXXXX",
             access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    if (!mkdtemp(folder) || chdir(folder) != 0 || mkdir(SIM_STATE_FOLDER, 0700) != 0)
        err(2, "cannot make %s", folder);
    atexit(remove_folder);
    sim_machine_write_file(SIM_STATE_FOLDER "/state.db", "");
    sim_machine_write_file(SIM_STATE_FOLDER "/state.db-wal", "");
    sim_disk_install(may_write);
    save_empty_state();
}

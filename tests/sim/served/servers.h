/* Up to two servers on one state. Each has a real app, trigger table and lookout, and stands in for
 * the threads of engine/server, which only decide when to call those.
 *
 * A kill ends the servers that took part in the command, and a power cut ends all. Both use one
 * SQLite connection, and they change places only between transactions. */
#ifndef WF_SIM_SERVED_SERVERS_H
#define WF_SIM_SERVED_SERVERS_H

#include "../machine.h"
#include "trigger/lookout.h"

#define SIM_NEVER INT64_MAX
#define SIM_INBOX "work/default/in"

struct sim_server {
    struct wf_app *app; /* NULL while it is down */
    struct wf_triggers *triggers;
    struct wf_lookout *lookout;
    struct wf_trigger_host host;
    int64_t up_since_ms;
    int64_t due_ms; /* until when it meant to sleep, at its last look */
    bool takes_part, has_stale_table;
};

enum { SIM_MOST_SERVERS = 2 };
extern struct sim_server sim_servers[SIM_MOST_SERVERS];

/* Empties the folders. All servers must be down. */
void sim_servers_reset(void);
void sim_servers_limit_queue(int64_t runs); /* of those that start from now on */
/* NAME.yaml, which imports the tools of outside.h. The servers are told of it. */
void sim_write_workflow(const char *name, const char *text);
void sim_notice_files(void);

/* Each of these is a command, or a part of one. */
void sim_server_start(struct sim_server *server);
void sim_server_stop(struct sim_server *server);
struct sim_server *sim_any_server(void); /* that is up; or NULL */
/* Fires the triggers and ends the waits that are due. */
void sim_server_look(struct sim_server *server);
/* Executes one run of the queue. False when there is none without an owner. */
bool sim_server_work(struct sim_server *server);
/* How many executions of the run a fault has cut short. */
int sim_crashes_of(const char *run);
/* Whether it had failed, and nobody resumed it within the age of `--keep`. */
bool sim_has_expired_failed(const char *run);
/* As `--keep` does. */
void sim_server_sweep(struct sim_server *server, int64_t keep_ms);
enum sim_fault sim_servers_end_command(void);

/* What a client can ask of one. */
const struct wf_trigger_table *sim_server_table(struct sim_server *server, struct wf_arena *arena);
struct sim_order {
    const char *workflow;
    const char *id, *key; /* one of them */
    const struct wf_value *inputs;
};
bool sim_server_accept(struct sim_server *server, struct sim_order order, struct wf_error *err);
bool sim_server_signal(struct sim_server *server, const char *key, const struct wf_value *value,
                       const char *once); /* an event named `paid` */
bool sim_server_decide(struct sim_server *server, struct wf_new_decision decision,
                       struct wf_error *err);
void sim_server_resume(struct sim_server *server, const char *run, bool edited);
const struct wf_value *sim_server_runs(struct sim_server *server, const char *status);
const struct wf_value *sim_server_requests(struct sim_server *server);

/* An error is a broken promise, unless the machine has failed. */
void sim_expect_success(bool ok, const struct wf_error *err);

#endif

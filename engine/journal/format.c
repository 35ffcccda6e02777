#include "journal/format.h"

#include "base/arena.h"

#include <stdbool.h>
#include <stdio.h>

enum { APPLICATION_ID = 0x77667275 }; /* "wfru" */

/* Times are milliseconds since 1970. A column marked "stored" holds JSON, or the hash of a blob. */
static const char schema[] =
    "CREATE TABLE runs("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, tenant TEXT NOT NULL, name TEXT NOT NULL,"
    "  uuid TEXT NOT NULL, workflow TEXT NOT NULL, status TEXT NOT NULL,"
    "  request TEXT NOT NULL,"                       /* digest of what was asked for */
    "  definition TEXT, inputs TEXT, settings TEXT," /* stored */
    "  outputs TEXT, error TEXT,"                    /* stored */
    "  cancelling INTEGER NOT NULL DEFAULT 0, rollback TEXT,"
    "  served INTEGER NOT NULL DEFAULT 0," /* a server carries it on; see queue.h */
    "  start_key TEXT," /* digest of the key under which a caller may repeat its request */
    "  created INTEGER NOT NULL, updated INTEGER NOT NULL,"
    "  crashes INTEGER NOT NULL DEFAULT 0," /* executions that began and recorded no end, in a row
                                             */
    "  overtaken_by TEXT,"                  /* the name of a twin; see twins.h */
    "  behind INTEGER NOT NULL DEFAULT 0, woken INTEGER NOT NULL DEFAULT 0," /* see turns.h */
    "  first_signal INTEGER," /* the event that started it; see signals.h */
    "  UNIQUE(tenant, name));"
    "CREATE INDEX runs_by_request ON runs(request, overtaken_by);"
    "CREATE INDEX runs_by_tenant ON runs(tenant, id);"
    "CREATE UNIQUE INDEX runs_by_key ON runs(tenant, start_key) WHERE start_key IS NOT NULL;"
    "CREATE INDEX runs_by_status ON runs(tenant, status);"
    "CREATE INDEX runs_queued ON runs(tenant, behind > cancelling, cancelling DESC, id)"
    "  WHERE served AND status = 'running';"

    /* By their start keys, and by "id:" and their names: see retention.h. Removed events too, by
     * "event:" and their `once`. */
    "CREATE TABLE removed_runs(tenant TEXT NOT NULL, key TEXT NOT NULL, name TEXT NOT NULL,"
    "  request TEXT NOT NULL, PRIMARY KEY(tenant, key)) WITHOUT ROWID;"

    "CREATE TABLE tokens("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, tenant TEXT NOT NULL, name TEXT,"
    "  hash TEXT NOT NULL UNIQUE, scopes TEXT NOT NULL,"
    "  created INTEGER NOT NULL, expires INTEGER, revoked INTEGER);"

    "CREATE TABLE blobs(run INTEGER NOT NULL, hash TEXT NOT NULL, data TEXT NOT NULL,"
    "  UNIQUE(run, hash));"

    /* The secrets that each run has come upon, as sealed lists: see sealing.h. */
    "CREATE TABLE secrets(run INTEGER NOT NULL, texts TEXT NOT NULL);"
    "CREATE INDEX secrets_by_run ON secrets(run);"

    /* One row for each attempt. */
    "CREATE TABLE calls("
    "  id INTEGER PRIMARY KEY, run INTEGER NOT NULL, key TEXT NOT NULL, step TEXT NOT NULL,"
    "  kind TEXT NOT NULL, name TEXT NOT NULL, fingerprint TEXT NOT NULL,"
    "  epoch INTEGER NOT NULL, attempt TEXT NOT NULL,"
    "  effect TEXT," /* digest of the tool's name and arguments; null for a read */
    "  idempotent INTEGER NOT NULL, idempotency_key TEXT, allowed_by TEXT,"
    "  args TEXT, large_args TEXT," /* name -> blob, for the arguments that `args` leaves null */
    "  files TEXT, status TEXT NOT NULL, summary TEXT,"
    "  output TEXT," /* stored */
    "  error TEXT, input_tokens INTEGER, output_tokens INTEGER, cost REAL,"
    "  remote TEXT," /* what names it to a cluster; null for a call that the run made itself */
    "  started INTEGER NOT NULL, ended INTEGER,"
    "  unanswered INTEGER NOT NULL DEFAULT 0);" /* an effect with no definite answer */
    "CREATE INDEX calls_by_key ON calls(run, key);"
    "CREATE INDEX calls_by_effect ON calls(run, effect) WHERE effect IS NOT NULL;"

    "CREATE TABLE steps("
    "  id INTEGER PRIMARY KEY, run INTEGER NOT NULL, path TEXT NOT NULL, kind TEXT NOT NULL,"
    "  tool TEXT, status TEXT NOT NULL, attempts INTEGER, decided_by TEXT, summary TEXT,"
    "  error TEXT, items TEXT,"
    "  output TEXT," /* stored */
    "  started INTEGER NOT NULL, ms INTEGER, UNIQUE(run, path));"

    "CREATE TABLE requests("
    "  id INTEGER PRIMARY KEY, tenant TEXT NOT NULL, name TEXT NOT NULL, run INTEGER NOT NULL,"
    "  kind TEXT NOT NULL, key TEXT NOT NULL, fingerprint TEXT NOT NULL, step TEXT, tool TEXT,"
    "  args TEXT, detail TEXT," /* stored */
    "  status TEXT NOT NULL, decision TEXT, value TEXT, reason TEXT, decided_by TEXT,"
    "  created INTEGER NOT NULL, decided INTEGER, due INTEGER, signal INTEGER,"
    "  UNIQUE(tenant, name));"
    "CREATE INDEX requests_by_key ON requests(run, key);"
    "CREATE INDEX requests_by_run ON requests(run, id);"
    "CREATE INDEX requests_pending ON requests(tenant, id) WHERE status = 'pending' AND"
    "  kind NOT IN ('timer', 'event');"
    "CREATE INDEX requests_due ON requests(due) WHERE status = 'pending' AND due NOT NULL;"

    /* Events from outside, and the requests that wait for them: see signals.h. The timers that wait
     * for a rate are listeners too: see rates.h. */
    "CREATE TABLE signals(id INTEGER PRIMARY KEY AUTOINCREMENT, tenant TEXT NOT NULL,"
    "  name TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, once TEXT, sent_by TEXT,"
    "  time INTEGER NOT NULL, last_run INTEGER NOT NULL, UNIQUE(tenant, once));"
    "CREATE INDEX signals_by_key ON signals(tenant, name, key, last_run);"
    "CREATE TABLE signal_schemas(tenant TEXT NOT NULL, name TEXT NOT NULL, schema TEXT NOT NULL,"
    "  PRIMARY KEY(tenant, name, schema)) WITHOUT ROWID;"
    "CREATE TABLE listeners(topic TEXT NOT NULL, request INTEGER NOT NULL, run INTEGER NOT NULL,"
    "  PRIMARY KEY(run, request, topic), UNIQUE(topic, request)) WITHOUT ROWID;"

    "CREATE TABLE events("
    "  id INTEGER PRIMARY KEY, run INTEGER NOT NULL, time INTEGER NOT NULL, type TEXT NOT NULL,"
    "  step TEXT, data TEXT NOT NULL);"
    "CREATE INDEX events_by_run ON events(run, id);"

    /* Whatever else a replay must find as it was. */
    "CREATE TABLE notes(run INTEGER NOT NULL, key TEXT NOT NULL,"
    "  value TEXT NOT NULL," /* stored */
    "  PRIMARY KEY(run, key)) WITHOUT ROWID;"

    /* Each file that calls have named, as the last of them left it. */
    "CREATE TABLE files(run INTEGER NOT NULL, path TEXT NOT NULL, version TEXT NOT NULL,"
    "  call INTEGER NOT NULL, is_data INTEGER NOT NULL, PRIMARY KEY(run, path)) WITHOUT ROWID;"

    "CREATE TABLE artifacts(tenant TEXT NOT NULL, run INTEGER NOT NULL, path TEXT NOT NULL,"
    "  step TEXT NOT NULL, bytes INTEGER NOT NULL, PRIMARY KEY(run, path)) WITHOUT ROWID;"

    "CREATE TABLE undos(run INTEGER NOT NULL, call INTEGER NOT NULL, key TEXT NOT NULL,"
    "  step TEXT NOT NULL,"
    "  plan TEXT NOT NULL," /* stored */
    "  PRIMARY KEY(run, call, key)) WITHOUT ROWID;"

    /* What holds between runs: see turns.h, saved.h, once.h and rates.h. */
    "CREATE TABLE turns(run INTEGER NOT NULL, line TEXT NOT NULL, words TEXT NOT NULL,"
    "  most INTEGER NOT NULL, held INTEGER NOT NULL, place INTEGER NOT NULL DEFAULT 0,"
    "  of_step INTEGER NOT NULL DEFAULT 0, replaced_by TEXT, PRIMARY KEY(run, line))"
    "  WITHOUT ROWID;"
    "CREATE INDEX turns_by_line ON turns(line, held DESC, place) WHERE held >= 0;"
    "CREATE TABLE states(tenant TEXT NOT NULL, workflow TEXT NOT NULL, contents TEXT NOT NULL,"
    "  version INTEGER NOT NULL, run TEXT, time INTEGER NOT NULL, PRIMARY KEY(tenant, workflow))"
    "  WITHOUT ROWID;"
    "CREATE TABLE onces(id INTEGER PRIMARY KEY, tenant TEXT NOT NULL, workflow TEXT NOT NULL,"
    "  digest TEXT NOT NULL, subject TEXT NOT NULL, shown TEXT NOT NULL, status TEXT NOT NULL,"
    "  run INTEGER NOT NULL, run_name TEXT NOT NULL, within TEXT NOT NULL, step TEXT NOT NULL,"
    "  epoch INTEGER NOT NULL, after INTEGER NOT NULL, is_awaited INTEGER NOT NULL DEFAULT 0,"
    "  time INTEGER NOT NULL, place TEXT NOT NULL, peers TEXT NOT NULL, error TEXT, lacking TEXT,"
    "  output TEXT, UNIQUE(tenant, workflow, digest, subject, place));"
    "CREATE TABLE rates(name TEXT NOT NULL, number INTEGER NOT NULL, start INTEGER NOT NULL,"
    "  PRIMARY KEY(name, number)) WITHOUT ROWID;"

    /* See conversations.h. */
    "CREATE TABLE exchanges(id INTEGER PRIMARY KEY AUTOINCREMENT, line TEXT NOT NULL,"
    "  run INTEGER NOT NULL, part TEXT NOT NULL, time INTEGER, tenant TEXT, workflow TEXT,"
    "  shown TEXT, run_name TEXT, created INTEGER, answered INTEGER NOT NULL DEFAULT 0,"
    "  undone INTEGER NOT NULL DEFAULT 0, through INTEGER NOT NULL DEFAULT 0, value TEXT,"
    "  UNIQUE(run, part));"
    "CREATE INDEX exchanges_by_line ON exchanges(line);"

    /* See triggers.h. */
    "CREATE TABLE triggers(id INTEGER PRIMARY KEY, tenant TEXT NOT NULL, workflow TEXT NOT NULL,"
    "  folder TEXT NOT NULL, file TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,"
    "  subject TEXT NOT NULL, detail TEXT NOT NULL, position INTEGER NOT NULL,"
    "  paused INTEGER NOT NULL DEFAULT 0, gone INTEGER, last_run INTEGER);"
    "CREATE TABLE fired(key TEXT PRIMARY KEY, run TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE deliveries(source INTEGER, outcome TEXT, number INTEGER, time INTEGER NOT NULL,"
    "  label TEXT, reason TEXT, run TEXT, PRIMARY KEY(source, outcome, number)) WITHOUT ROWID;"

    /* Memories belong to no run. A shelf holds those with the same tags and embedding model. */
    "CREATE TABLE shelves(id INTEGER PRIMARY KEY, tenant TEXT NOT NULL, tags TEXT NOT NULL,"
    "  model TEXT NOT NULL, UNIQUE(tenant, tags, model));"
    "CREATE TABLE memories(id INTEGER PRIMARY KEY AUTOINCREMENT, shelf INTEGER NOT NULL,"
    "  digest TEXT NOT NULL UNIQUE, text TEXT NOT NULL, words TEXT NOT NULL,"
    "  importance INTEGER NOT NULL, run TEXT, created INTEGER NOT NULL);"
    /* The rowid of these two is shelf << 32 | memory, so that a shelf is read in one sweep. */
    "CREATE TABLE memory_vectors(place INTEGER PRIMARY KEY, norm REAL NOT NULL,"
    "  vector BLOB NOT NULL);"
    "CREATE VIRTUAL TABLE memory_words USING fts5(words, content = '', tokenize = ascii);";

static const char version_2[] =
    "ALTER TABLE runs ADD COLUMN crashes INTEGER NOT NULL DEFAULT 0;"

    "CREATE TABLE secrets(run INTEGER NOT NULL, texts TEXT NOT NULL);"
    "CREATE INDEX secrets_by_run ON secrets(run);"

    "ALTER TABLE runs ADD COLUMN overtaken_by TEXT;"
    "UPDATE runs SET overtaken_by = next FROM (SELECT id AS own, lead(name) OVER"
    "  (PARTITION BY tenant, request ORDER BY id) AS next FROM runs) WHERE id = own;"
    "CREATE INDEX runs_by_request ON runs(request, overtaken_by);"

    "ALTER TABLE calls ADD COLUMN unanswered INTEGER NOT NULL DEFAULT 0;"
    "UPDATE calls SET unanswered = 1 WHERE effect NOTNULL AND"
    "  (status IN ('started', 'in_doubt', 'abandoned') OR idempotent AND"
    "   json_extract(error, '$.kind') IN ('timeout', 'cancelled'));"

    /* What was known by wfrun's own wording gets the mark '1:', as does its run: see format_1.h. */
    "UPDATE calls SET fingerprint = '1:' || fingerprint, key = CASE"
    "  WHEN key GLOB '*.notes' THEN substr(key, 1, length(key) - 6) || '@notes'"
    "  WHEN instr(key, '!reflect.') THEN substr(key, 1, instr(key, '!reflect.') + 8) ||"
    "    substr(key, instr(key, '!reflect.') + 41) ELSE key END WHERE kind = 'model';"
    "UPDATE notes SET key = '1:' || key WHERE key GLOB '*!fallback.*' OR key GLOB '*!reflect.*';"
    "INSERT INTO notes(run, key, value) SELECT run, '1:', 'true' FROM calls WHERE kind = 'model'"
    "  UNION SELECT run, '1:', 'true' FROM notes WHERE key GLOB '1:*';";

static const char version_3[] =
    "CREATE TABLE triggers(id INTEGER PRIMARY KEY, tenant TEXT NOT NULL, workflow TEXT NOT NULL,"
    "  folder TEXT NOT NULL, file TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,"
    "  subject TEXT NOT NULL, detail TEXT NOT NULL, position INTEGER NOT NULL,"
    "  paused INTEGER NOT NULL DEFAULT 0, gone INTEGER, last_run INTEGER);"
    "CREATE TABLE fired(key TEXT PRIMARY KEY, run TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE deliveries(source INTEGER, outcome TEXT, number INTEGER, time INTEGER NOT NULL,"
    "  label TEXT, reason TEXT, run TEXT, PRIMARY KEY(source, outcome, number)) WITHOUT ROWID;"

    "CREATE TABLE removed_runs(tenant TEXT NOT NULL, key TEXT NOT NULL, name TEXT NOT NULL,"
    "  request TEXT NOT NULL, PRIMARY KEY(tenant, key)) WITHOUT ROWID;"

    "ALTER TABLE requests ADD COLUMN due INTEGER;"
    "ALTER TABLE requests ADD COLUMN signal INTEGER;"
    "DROP INDEX requests_pending;"
    "CREATE INDEX requests_pending ON requests(tenant, id) WHERE status = 'pending' AND"
    "  kind NOT IN ('timer', 'event');"
    "CREATE INDEX requests_due ON requests(due) WHERE status = 'pending' AND due NOT NULL;"
    "CREATE TABLE signals(id INTEGER PRIMARY KEY AUTOINCREMENT, tenant TEXT NOT NULL,"
    "  name TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, once TEXT, sent_by TEXT,"
    "  time INTEGER NOT NULL, last_run INTEGER NOT NULL, UNIQUE(tenant, once));"
    "CREATE INDEX signals_by_key ON signals(tenant, name, key, last_run);"
    "CREATE TABLE signal_schemas(tenant TEXT NOT NULL, name TEXT NOT NULL, schema TEXT NOT NULL,"
    "  PRIMARY KEY(tenant, name, schema)) WITHOUT ROWID;"
    "CREATE TABLE listeners(topic TEXT NOT NULL, request INTEGER NOT NULL, run INTEGER NOT NULL,"
    "  PRIMARY KEY(run, request, topic), UNIQUE(topic, request)) WITHOUT ROWID;"

    "ALTER TABLE runs ADD COLUMN behind INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE runs ADD COLUMN woken INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE runs ADD COLUMN first_signal INTEGER;"
    "DROP INDEX runs_queued;"
    "CREATE INDEX runs_queued ON runs(tenant, behind > cancelling, cancelling DESC, id)"
    "  WHERE served AND status = 'running';"

    "CREATE TABLE turns(run INTEGER NOT NULL, line TEXT NOT NULL, words TEXT NOT NULL,"
    "  most INTEGER NOT NULL, held INTEGER NOT NULL, place INTEGER NOT NULL DEFAULT 0,"
    "  of_step INTEGER NOT NULL DEFAULT 0, replaced_by TEXT, PRIMARY KEY(run, line))"
    "  WITHOUT ROWID;"
    "CREATE INDEX turns_by_line ON turns(line, held DESC, place) WHERE held >= 0;"
    "CREATE TABLE states(tenant TEXT NOT NULL, workflow TEXT NOT NULL, contents TEXT NOT NULL,"
    "  version INTEGER NOT NULL, run TEXT, time INTEGER NOT NULL, PRIMARY KEY(tenant, workflow))"
    "  WITHOUT ROWID;"
    "CREATE TABLE onces(id INTEGER PRIMARY KEY, tenant TEXT NOT NULL, workflow TEXT NOT NULL,"
    "  digest TEXT NOT NULL, subject TEXT NOT NULL, shown TEXT NOT NULL, status TEXT NOT NULL,"
    "  run INTEGER NOT NULL, run_name TEXT NOT NULL, within TEXT NOT NULL, step TEXT NOT NULL,"
    "  epoch INTEGER NOT NULL, after INTEGER NOT NULL, is_awaited INTEGER NOT NULL DEFAULT 0,"
    "  time INTEGER NOT NULL, place TEXT NOT NULL, peers TEXT NOT NULL, error TEXT, lacking TEXT,"
    "  output TEXT, UNIQUE(tenant, workflow, digest, subject, place));"
    "CREATE TABLE rates(name TEXT NOT NULL, number INTEGER NOT NULL, start INTEGER NOT NULL,"
    "  PRIMARY KEY(name, number)) WITHOUT ROWID;"

    "CREATE TABLE exchanges(id INTEGER PRIMARY KEY AUTOINCREMENT, line TEXT NOT NULL,"
    "  run INTEGER NOT NULL, part TEXT NOT NULL, time INTEGER, tenant TEXT, workflow TEXT,"
    "  shown TEXT, run_name TEXT, created INTEGER, answered INTEGER NOT NULL DEFAULT 0,"
    "  undone INTEGER NOT NULL DEFAULT 0, through INTEGER NOT NULL DEFAULT 0, value TEXT,"
    "  UNIQUE(run, part));"
    "CREATE INDEX exchanges_by_line ON exchanges(line);";

static const char *const migrations[] = {version_2, version_3};
const struct wf_format wf_state_format = {schema, migrations, WF_COUNT(migrations) + 1};

static bool run(sqlite3 *db, const char *sql) {
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static bool read_number(sqlite3 *db, const char *sql, sqlite3_int64 *number) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
        return false;
    *number = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    return sqlite3_finalize(statement) == SQLITE_OK;
}

static bool migrate(sqlite3 *db, const struct wf_format *format, size_t from) {
    char stamp[96];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %zu; COMMIT",
             APPLICATION_ID, format->version);
    bool ok = run(db, "BEGIN IMMEDIATE") && (from || run(db, format->schema));
    for (size_t version = from; ok && from && version < format->version; version++)
        ok = run(db, format->migrations[version - 1]);
    return ok && run(db, stamp);
}

enum wf_format_result wf_format_upgrade(sqlite3 *db, const struct wf_format *format) {
    sqlite3_int64 application, version, tables = 0;
    if (!read_number(db, "PRAGMA application_id", &application) ||
        !read_number(db, "PRAGMA user_version", &version) ||
        (application == 0 && !read_number(db, "SELECT count(*) FROM sqlite_master", &tables)))
        return WF_FORMAT_FAILED;
    if (application != APPLICATION_ID && (application != 0 || version != 0 || tables != 0))
        return WF_FORMAT_FOREIGN;
    if ((size_t)version > format->version)
        return WF_FORMAT_NEWER;
    /* An empty file has nothing to roll back to, so its switch to the log needs no journal. */
    if (application == 0 && !run(db, "PRAGMA journal_mode = MEMORY"))
        return WF_FORMAT_FAILED;
    /* The last read makes the log exist, even just after the switch to it. */
    const bool ok = run(db, "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL") &&
                    ((size_t)version == format->version || migrate(db, format, (size_t)version)) &&
                    read_number(db, "PRAGMA user_version", &version);
    return ok ? WF_FORMAT_READY : WF_FORMAT_FAILED;
}

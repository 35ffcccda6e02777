#include "lang/backends/sql.h"

#include "lang/backends/sql_query.h"
#include "lang/compiler/compiler.h"

static const struct wf_key sql_keys[] = {
    {KEY("url", TEMPLATE, "postgresql://user@host/database or sqlite:FILE; usually a secret."),
     .required = true, .mistaken = " dsn uri database db connection path "},
    {KEY("query", TEXT, "Statements that run as one transaction, with :name for a parameter."),
     .required = true, .mistaken = " sql statement command "},
};
static const struct wf_syntax request = SYNTAX("'sql'", sql_keys);

static const struct wf_key keys[] = {
    {KEY("sql", RECORD, "A query on PostgreSQL or SQLite."), .selects = true, .table = &request},
};

/* Stand for the expressions in the outline of a URL. */
#define FROM_SECRETS "\1"
#define FROM_ENV "\2"

/* NULL, after a report, when an expression reads more than `env` and `secrets`. */
static const char *outline_of(struct wf_compiler *c, const struct wf_template *url) {
    const bool in_parts = url->kind == WF_TEMPLATE_TEXT;
    struct wf_buf outline = {0};
    for (size_t i = 0; i < (in_parts ? url->part_count : 1); i++) {
        const struct wf_template *part = in_parts ? url->parts[i] : url;
        bool is_secret = false;
        for (size_t k = 0; k < part->ref_count; k++) {
            is_secret |= part->refs[k]->kind == WF_REF_SECRET;
            if (part->refs[k]->kind == WF_REF_SECRET || part->refs[k]->kind == WF_REF_ENV ||
                wf_parsed_of(part)->is_unbound)
                continue;
            wf_diags_error(c->diags, wf_first_expression(part),
                           "this expression could choose another database");
            wf_diags_hint(c->diags, "a `url` may read only `env` and `secrets`");
            wf_buf_free(&outline);
            return NULL;
        }
        const char *text = part->kind == WF_TEMPLATE_CONSTANT ? wf_text(part->source) : NULL;
        wf_buf_puts(&outline, text ? text : is_secret ? FROM_SECRETS : FROM_ENV);
    }
    return wf_buf_finish(&outline, c->arena);
}

static bool is_open_password(const char *start, const char *ends) {
    const size_t length = strcspn(start, ends);
    return length && !memchr(start, *FROM_SECRETS, length);
}

/* A workflow's text is stored with each run and shown, and so is its `env`. */
static bool has_open_password(const char *outline) {
    const char *user = strstr(outline, "://"), *key = strstr(outline, "password=");
    const char *colon = user ? strchr(user + 3, ':') : NULL;
    const char *at = colon ? strchr(colon, '@') : NULL;
    const bool is_in_query =
        at && memchr(colon, '?', (size_t)(at - colon)) && memchr(colon, '=', (size_t)(at - colon));
    return (at && !is_in_query && is_open_password(colon + 1, "@")) ||
           (key && is_open_password(key + strlen("password="), "& "));
}

static enum wf_dialect check_url(struct wf_compiler *c, const struct wf_template *url,
                                 struct wf_loc *password_at) {
    const char *outline = url ? outline_of(c, url) : NULL;
    const enum wf_dialect dialect = outline ? wf_dialect_of(outline) : WF_DIALECT_UNKNOWN;
    if (outline && dialect != WF_DIALECT_SQLITE && has_open_password(outline)) {
        wf_diags_error(c->diags, wf_node_of(url)->span,
                       "the password in this `url` does not come from `secrets`");
        wf_diags_hint(c->diags, "write url: ${{ secrets.DATABASE_URL }}, and list that name under "
                                "`secrets`");
        *password_at = wf_span_loc(wf_node_of(url)->span);
    } else if (outline && !dialect &&
               strcspn(outline, FROM_SECRETS FROM_ENV) >= strcspn(outline, ":")) {
        wf_diags_error(c->diags, wf_node_of(url)->span,
                       "'url' must start with postgresql:// or sqlite:");
        wf_diags_hint(c->diags, "for example postgresql://app@localhost/shop, or sqlite:shop.db");
    }
    return dialect;
}

static void warn_of_unused(const struct wf_tool_builder *b,
                           const struct wf_statements *statements) {
    const struct wf_yaml *declared = wf_record_get(b->record, "params");
    const struct wf_params *params = &b->tool->spec.params;
    for (size_t i = 0; i < params->count; i++) {
        const struct wf_yaml *key = wf_yaml_key(declared, params->items[i].name);
        if (!key || wf_query_binds(statements, &params->items[i]))
            continue;
        wf_diags_warn(b->c->diags, key->span, "the query does not use this parameter");
        wf_diags_hint(b->c->diags, "write :%s where its value goes", key->text.ptr);
    }
}

static void check_query(const struct wf_tool_builder *b, const struct wf_yaml *node,
                        enum wf_dialect dialect) {
    struct wf_yaml_cursor cursor = {.scalar = node};
    const char *query = node->text.ptr, *expression = strstr(query, "${{");
    struct wf_statements statements;
    struct wf_query_part fault;
    struct wf_error err;
    if (expression) {
        wf_diags_error(b->c->diags, wf_yaml_locate(&cursor, (size_t)(expression - query), 3),
                       "a query cannot hold an expression: its value would become SQL");
        wf_diags_hint(b->c->diags, "declare the value under `params`, and write :name here");
    } else if (strlen(query) != node->text.len) {
        wf_diags_error(b->c->diags, node->span, "a query cannot hold a NUL");
    } else if (b->tool->lost_params) {
        return;
    } else if (wf_query_read(b->c->arena, query, dialect, &b->tool->spec.params, &statements,
                             &fault, &err)) {
        warn_of_unused(b, &statements);
    } else {
        wf_diags_report(b->c->diags, wf_yaml_locate(&cursor, fault.start, fault.end - fault.start),
                        &err);
    }
}

static void hide_line(struct wf_diags *diags, struct wf_loc at) {
    for (size_t i = 0; i < diags->count; i++)
        if (diags->items[i].loc.line == at.line && wf_text_equal(diags->items[i].loc.file, at.file))
            diags->items[i].source_line = NULL;
}

static void build(const struct wf_tool_builder *b) {
    struct wf_sql_spec *sql = WF_NEW(b->c->arena, struct wf_sql_spec);
    b->tool->spec.sql = sql;
    const struct wf_record record = wf_record_inner(b->c->diags, b->record, "sql");
    sql->url = wf_build_typed(b, &b->secret_scope, &record, "url", WF_STRING);
    struct wf_loc password_at = {0};
    const enum wf_dialect dialect = check_url(b->c, sql->url, &password_at);
    const struct wf_yaml *query = wf_record_get(&record, "query");
    if (query) {
        sql->query = query->text.ptr;
        check_query(b, query, dialect);
    }
    hide_line(b->c->diags, password_at);
    struct wf_arena *arena = b->c->arena;
    struct wf_shape_field *fields = WF_NEW_ARRAY(arena, struct wf_shape_field, 3);
    fields[0] = (struct wf_shape_field){
        "columns", wf_shape_list(arena, wf_shape_of_types(arena, WF_T_STRING))};
    fields[1] = (struct wf_shape_field){
        "rows", wf_shape_list(arena, wf_shape_of_types(arena, WF_T_OBJECT))};
    fields[2] = (struct wf_shape_field){"count", wf_shape_of_types(arena, WF_T_INT)};
    if (!wf_record_key(b->record, "returns"))
        b->tool->output = wf_shape_object(arena, fields, 3);
}

static void finish(const struct wf_tool_builder *b) {
    const struct wf_toolspec *tool = &b->tool->spec;
    if (wf_record_key(b->record, "probe") && !tool->idempotent) {
        wf_diags_error(b->c->diags, wf_record_key(b->record, "probe")->span,
                       "'probe' never runs for a tool with `sql`");
        wf_diags_hint(b->c->diags, "remove it: wfrun asks the database whether a call committed");
    }
    const unsigned types = tool->returns ? wf_schema_types(tool->returns) : WF_T_OBJECT;
    const struct wf_value *source = tool->returns ? wf_schema_source(tool->returns) : NULL;
    const struct wf_value *fields = wf_get(source, "properties");
    bool fits = types & (WF_T_OBJECT | WF_T_LIST);
    for (size_t i = 0; (types & WF_T_OBJECT) && wf_is(fields, WF_OBJECT) && i < fields->count; i++)
        fits &= WF_IS_ONE_OF(fields->members[i].key.ptr, "columns", "rows", "count");
    if (!fits) {
        wf_diags_error(b->c->diags, wf_record_key(b->record, "returns")->span,
                       "a query gives {columns, rows, count}, or a list of rows");
        wf_diags_hint(b->c->diags, "describe a row in {type: array, items: {type: object, ...}}");
    }
    ((struct wf_sql_spec *)tool->sql)->gives_rows = !(types & WF_T_OBJECT);
}

static const struct wf_value *describe(struct wf_arena *arena, const struct wf_toolspec *tool) {
    return wf_stringf(arena, "SQL on %s\n%s", wf_text(tool->sql->url->source),
                      wf_trimmed(arena, wf_str_of(tool->sql->query)));
}

const struct wf_backend_type wf_sql_backend_type = {KEYS(keys), .build = build, .finish = finish,
                                                    .describe = describe};

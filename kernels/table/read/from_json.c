/* JSON as a table: a list of records or of lists, an object that holds such a list, or one record
 * after another, as in JSON Lines. Only one record is in memory at a time. */
#include "table/read/reader.h"

#include "base/json.h"
#include "base/map.h"

#include <stdio.h>

enum { WINDOW_BYTES = 64 << 10, MAX_RECORD_BYTES = 8 << 20 };

struct columns {
    struct wf_table *table;
    struct wf_map places; /* name -> position + 1 */
    struct wf_str *names;
    const struct wf_value **cells; /* of the record in hand */
    size_t count, cell_count, used;
    struct wf_buf name;
    bool has_lists;
};

static bool place_members(struct columns *columns, const struct wf_value *object) {
    const size_t prefix = columns->name.length;
    struct wf_arena *arena = columns->table->arena;
    for (size_t i = 0; i < object->count; i++) {
        const struct wf_member *member = &object->members[i];
        wf_buf_truncate(&columns->name, prefix);
        wf_buf_add(&columns->name, member->key.ptr, member->key.len);
        if (wf_is(member->value, WF_OBJECT)) {
            wf_buf_putc(&columns->name, '.');
            if (!place_members(columns, member->value))
                return false;
            continue;
        }
        struct wf_map_entry *place = wf_map_entry(
            &columns->places, (struct wf_str){wf_buf_text(&columns->name), columns->name.length});
        if (!place->number) {
            if (columns->count == WF_MAX_COLUMNS)
                return false;
            WF_APPEND(arena, columns->names, columns->count, place->key);
            WF_APPEND(arena, columns->cells, columns->cell_count, NULL);
            place->number = (int64_t)columns->count;
        }
        columns->cells[place->number - 1] = member->value;
        columns->used =
            columns->used > (size_t)place->number ? columns->used : (size_t)place->number;
    }
    return true;
}

static void spool_value(struct wf_table *table, struct wf_arena *arena,
                        const struct wf_value *value) {
    const struct wf_str text = wf_is_nothing(value) ? wf_str_of("") : wf_value_text(arena, value);
    (wf_is(value, WF_FLOAT) ? wf_spool_number : wf_spool_text)(table, text);
}

static bool add_record(struct columns *columns, struct wf_arena *arena,
                       const struct wf_value *record, int64_t line, struct wf_error *err) {
    struct wf_table *table = columns->table;
    const bool is_list = wf_is(record, WF_LIST);
    if (is_list ? columns->count > 0 : columns->has_lists || !wf_is(record, WF_OBJECT)) {
        wf_problems_add(&table->unspooled, line, "it is not a record like the others");
        return true;
    }
    columns->has_lists = is_list;
    columns->used = is_list ? record->count : 0;
    wf_buf_truncate(&columns->name, 0);
    if (!is_list && !place_members(columns, record))
        return WF_FAIL(err, WF_ERR_INPUT, "the records have more than %d different keys",
                       WF_MAX_COLUMNS);
    wf_spool_start_row(table, line);
    for (size_t i = 0; i < columns->used; i++) {
        spool_value(table, arena, is_list ? record->items[i] : columns->cells[i]);
        if (!is_list)
            columns->cells[i] = NULL;
    }
    table->width = table->width > columns->used ? table->width : columns->used;
    return wf_spool_end_row(table, err);
}

static bool finish_columns(struct columns *columns, bool done, struct wf_error *err) {
    struct wf_table *table = columns->table;
    wf_buf_free(&columns->name);
    if (!columns->has_lists)
        wf_table_set_names(table, columns->names, columns->count);
    if (!done || table->width || !table->unspooled.count)
        return done;
    wf_error_set(err, WF_ERR_INPUT, "line %lld: %s", (long long)table->unspooled.items[0].line,
                 table->unspooled.items[0].reason);
    wf_error_hint(err, "a JSON table is a list of objects, or one object on each line");
    return false;
}

bool wf_spool_list(struct wf_table *table, const struct wf_value *rows, struct wf_error *err) {
    struct columns columns = {.table = table, .places = {.arena = table->arena}};
    table->format = "json";
    bool done = true;
    for (size_t i = 0; done && i < rows->count; i++)
        done = add_record(&columns, table->arena, rows->items[i], (int64_t)i + 1, err);
    return finish_columns(&columns, done, err);
}

struct stream {
    struct columns columns;
    struct wf_source *source;
    char *window;
    size_t at, length;
    int64_t line;
    bool failed;
    struct wf_buf text; /* of the last value taken */
    bool too_long;
    struct wf_error *err;
};

static int peek(struct stream *stream) {
    if (stream->at == stream->length && !stream->failed) {
        stream->at = 0;
        stream->failed = !wf_source_read(stream->source, stream->window, WINDOW_BYTES,
                                         &stream->length, stream->err);
    }
    return stream->at < stream->length && !stream->failed
               ? (unsigned char)stream->window[stream->at]
               : EOF;
}

static int peek_token(struct stream *stream) {
    int byte;
    for (; (byte = peek(stream)) == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
         stream->at++)
        stream->line += byte == '\n';
    return byte;
}

static bool accept(struct stream *stream, char token) {
    const bool found = peek_token(stream) == token;
    stream->at += found;
    return found;
}

static void keep(struct stream *stream, int byte) {
    stream->too_long = stream->text.length >= MAX_RECORD_BYTES;
    if (!stream->too_long)
        wf_buf_putc(&stream->text, (char)byte);
    stream->line += byte == '\n';
    stream->at++;
}

/* Only finds where the value ends; the parser judges it. */
static void take_value(struct stream *stream) {
    wf_buf_truncate(&stream->text, 0);
    stream->too_long = false;
    bool in_string = false, escaped = false;
    int64_t depth = 0;
    for (int byte = peek_token(stream); byte != EOF; byte = peek(stream)) {
        if (!in_string && depth == 0 && strchr(",]} \t\r\n", byte))
            return;
        keep(stream, byte);
        if (in_string) {
            in_string = escaped || byte != '"';
            escaped = !escaped && byte == '\\';
        } else {
            in_string = byte == '"';
            depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
        }
        if (!in_string && depth == 0 && strchr("\"]}", byte))
            return;
    }
}

static void take_line(struct stream *stream) {
    wf_buf_truncate(&stream->text, 0);
    for (int byte; (byte = peek(stream)) != EOF && byte != '\n' && byte != '\r';)
        keep(stream, byte);
}

static bool add_taken(struct stream *stream, int64_t place) {
    const struct wf_str text = {wf_buf_text(&stream->text), stream->text.length};
    if (stream->failed)
        return false;
    if (stream->too_long) {
        wf_error_set(stream->err, WF_ERR_INPUT,
                     "line %lld: a record is larger than the limit of %s", (long long)place,
                     wf_format_size(stream->columns.table->arena, MAX_RECORD_BYTES));
        wf_error_hint(stream->err, "remove it, or its long fields, from the file");
        return false;
    }
    if (wf_utf8_valid_length(text) < text.len)
        return wf_source_undecodable(stream->source, stream->line, stream->err);
    struct wf_arena arena = {0};
    struct wf_error problem;
    const struct wf_value *record = wf_json_parse(&arena, text, &problem);
    if (!record) {
        char *position = strstr(problem.message, " at line ");
        if (position) /* within the record, so it would mislead */
            *position = '\0';
        wf_problems_add(&stream->columns.table->unspooled, place,
                        wf_format(&arena, "it is not JSON: %s", problem.message));
    }
    const bool done = !record || add_record(&stream->columns, &arena, record, place, stream->err);
    wf_arena_release(&arena);
    return done;
}

static bool broken(struct stream *stream, const char *expected) {
    if (stream->failed)
        return false;
    wf_error_set(stream->err, WF_ERR_INPUT, "line %lld: the JSON %s where %s should be",
                 (long long)stream->line, peek(stream) == EOF ? "ends" : "has something else",
                 expected);
    wf_error_hint(stream->err, "the file may be cut short or edited by hand; export it again");
    return false;
}

/* After the opening bracket. A comma may follow the last item. */
static bool read_items(struct stream *stream, bool wanted) {
    for (int64_t place = 1; !accept(stream, ']'); place++) {
        take_value(stream);
        if (!stream->text.length)
            return broken(stream, "a record");
        if (wanted && !add_taken(stream, place))
            return false;
        if (!accept(stream, ',') && peek_token(stream) != ']')
            return broken(stream, "',' or ']'");
    }
    return true;
}

/* Walks the first object. Reads the list under the key `wanted`, if any, and collects in `keys`
 * those that hold lists of records. */
static bool walk_object(struct stream *stream, const char *wanted, struct wf_list_builder *keys) {
    accept(stream, '{');
    while (!accept(stream, '}')) {
        take_value(stream);
        const struct wf_str key = {wf_buf_text(&stream->text), stream->text.length};
        const char *name = wf_text(wf_json_parse(keys->arena, key, &(struct wf_error){0}));
        if (!name || !accept(stream, ':'))
            return broken(stream, "a key");
        if (accept(stream, '[')) {
            if (peek_token(stream) == '{' || peek_token(stream) == '[')
                wf_list_add(keys, wf_string(keys->arena, name));
            if (!read_items(stream, wf_text_equal(name, wanted)))
                return false;
        } else {
            take_value(stream);
        }
        if (keys->count > WF_MAX_COLUMNS || (!accept(stream, ',') && peek_token(stream) != '}'))
            return broken(stream, "',' or '}'");
    }
    return true;
}

static bool restart(struct stream *stream) {
    const struct wf_table *table = stream->columns.table;
    stream->at = stream->length = 0;
    stream->line = 1;
    stream->source = wf_table_source(table, table->arena, stream->err);
    return stream->source != NULL;
}

static bool read_wrapped(struct stream *stream, const struct wf_value *keys) {
    struct wf_table *table = stream->columns.table;
    const char *asked = wf_get_text(table->args, "sheet");
    if (asked ? !wf_list_has_text(keys, asked) : keys->count > 1) {
        wf_error_set(stream->err, WF_ERR_INPUT, "'%s' holds these lists: %s", table->path,
                     wf_json_brief(table->arena, keys, 400));
        wf_error_hint(stream->err, "set `sheet` to the one that is the table");
        return false;
    }
    table->sheets = keys;
    table->sheet = asked ? asked : wf_text(wf_at(keys, 0));
    return restart(stream) &&
           walk_object(stream, table->sheet, &(struct wf_list_builder){.arena = table->arena});
}

/* By lines where it can, so that one broken record costs no other. */
static bool read_sequence(struct stream *stream, bool by_lines) {
    stream->columns.table->format = "jsonl";
    if (!restart(stream))
        return false;
    for (int64_t last = 0; peek_token(stream) != EOF; accept(stream, ',')) {
        last = stream->line > last ? stream->line : last + 1;
        (by_lines ? take_line : take_value)(stream);
        if (!stream->text.length)
            return broken(stream, "a record");
        if (!add_taken(stream, last))
            return false;
    }
    return !stream->failed;
}

static bool read_document(struct stream *stream) {
    struct wf_table *table = stream->columns.table;
    table->format = "json";
    if (peek_token(stream) == EOF)
        return !stream->failed && WF_FAIL(stream->err, WF_ERR_INPUT, "'%s' is empty", table->path);
    if (accept(stream, '[')) {
        const int first = peek_token(stream);
        if (first != '{' && first != '[' && first != ']')
            return read_sequence(stream, true);
        return read_items(stream, true) && (peek_token(stream) == EOF || broken(stream, "its end"));
    }
    const int64_t start = stream->line;
    struct wf_list_builder keys = {.arena = table->arena};
    const bool is_object = peek_token(stream) == '{';
    const bool whole = is_object && walk_object(stream, NULL, &keys);
    const bool one_line = stream->line == start;
    if (stream->failed || (is_object && !whole && keys.count))
        return false;
    if (whole && keys.count && peek_token(stream) == EOF)
        return read_wrapped(stream, wf_list_done(&keys));
    return read_sequence(stream, !whole || (one_line && peek_token(stream) != ',' &&
                                            (stream->line > start || peek(stream) == EOF)));
}

bool wf_spool_json(struct wf_table *table, struct wf_error *err) {
    struct stream stream = {.columns = {.table = table, .places = {.arena = table->arena}},
                            .window = wf_arena_alloc(table->arena, WINDOW_BYTES, 1),
                            .err = err};
    const bool done = restart(&stream) && read_document(&stream);
    wf_buf_free(&stream.text);
    return finish_columns(&stream.columns, done, err);
}

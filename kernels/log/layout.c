#include "log/layout.h"

#include "log/ascii.h"
#include "log/frame.h"
#include "log/message.h"

/* The most particular first: it wins a tie. */
static const struct {
    const char *name;
    wf_log_line_reader *read;
    bool timeless; /* its lines are unmistakable without a time */
} layouts[] = {
    {"otlp", wf_log_read_otlp, true},          {"json", wf_log_read_json, true},
    {"access", wf_log_read_access, false},     {"uwsgi", wf_log_read_uwsgi, false},
    {"w3c", wf_log_read_w3c, false},           {"iis", wf_log_read_iis, false},
    {"glog", wf_log_read_glog, false},         {"logcat", wf_log_read_logcat, false},
    {"redis", wf_log_read_redis, false},       {"dmesg", wf_log_read_dmesg, true},
    {"logfmt", wf_log_read_logfmt, true},      {"syslog", wf_log_read_syslog, false},
    {"cri", wf_log_read_cri, false},           {"rails", wf_log_read_rails, true},
    {"json", wf_log_read_prefixed_json, true}, {"access", wf_log_read_request, false},
    {"text", wf_log_read_text, false},
};

struct wf_log_parser wf_log_parser_start(struct wf_arena *arena,
                                         const struct wf_log_layout *layout) {
    return (struct wf_log_parser){
        .layout = layout,
        .clock.calendar = &layout->calendar,
        .matcher = layout->pattern ? wf_log_matcher_new(arena, layout->pattern) : NULL,
    };
}

void wf_log_set_request(struct wf_log_entry *entry, struct wf_str method, struct wf_str request,
                        struct wf_str status) {
    entry->level = wf_log_level_of_status(status.ptr);
    entry->code = status;
    entry->code_is_field = true;
    entry->method = method;
    entry->message = request;
    entry->message_form = WF_MESSAGE_REQUEST;
}

bool wf_log_read_stray(struct wf_log_parser *parser, struct wf_str line, bool as_text,
                       struct wf_log_entry *entry) {
    for (size_t i = 0; layouts[i].read != wf_log_read_text; i++) {
        *entry = (struct wf_log_entry){0};
        if (layouts[i].read(parser, line, entry) && entry->level &&
            (entry->stamp.traits || layouts[i].timeless))
            return true;
    }
    *entry = (struct wf_log_entry){0};
    return as_text && wf_log_read_stray_text(parser, line, entry);
}

/* A wrapper's level may only say which stream a program wrote to. A message that merely starts with
 * "Error:", or has a request's status, does not overrule it. */
static bool outranks(const struct wf_log_entry *inner, const struct wf_log_entry *outer) {
    if (inner->code_is_field || inner->level->weak)
        return false;
    if (inner->stamp.traits || inner->message_form != WF_MESSAGE_AFTER_SOURCE)
        return true;
    const struct wf_str header = between(outer->message.ptr, inner->message.ptr);
    return outer->level->severity == WF_LOG_ROUTINE &&
           memmem(header.ptr, header.len, inner->level->name, inner->level->length);
}

void wf_log_unwrap(struct wf_log_parser *parser, struct wf_log_entry *entry) {
    static wf_log_line_reader *const readers[] = {
        wf_log_read_json,  wf_log_read_glog,   wf_log_read_access,   wf_log_read_uwsgi,
        wf_log_read_redis, wf_log_read_logfmt, wf_log_read_any_text, wf_log_read_request};
    const bool escaped = entry->message_form == WF_MESSAGE_ESCAPED;
    for (size_t i = 0; i < WF_COUNT(readers) && entry->message.len; i++) {
        struct wf_log_entry inner = {0};
        /* JSON inside a JSON string has its quotes escaped, so the first could not read it. */
        if ((escaped && i == 0) || !readers[i](parser, entry->message, &inner) || !inner.level)
            continue;
        if (entry->level && !outranks(&inner, entry))
            return;
        inner.stamp = entry->stamp;
        inner.is_unwrapped = true;
        if (escaped && inner.message_form != WF_MESSAGE_REQUEST) {
            inner.message = entry->message;
            inner.message_form = WF_MESSAGE_ESCAPED;
        }
        *entry = inner;
        return;
    }
}

static bool is_heading(struct wf_log_parser *parser, wf_log_line_reader *read, struct wf_str line,
                       struct wf_str below) {
    struct wf_log_entry entry = {0};
    return wf_log_read_stamp(&parser->clock, line.ptr, &(struct wf_log_stamp){0}) &&
           read(parser, below, &entry) && entry.level && !entry.stamp.traits;
}

/* 0 when too few lines fit, or as soon as it cannot reach `needed`. A time with a level is hard to
 * mistake, so such lines may be few among stack frames and dumps of any shape; one of the two alone
 * is not. */
static size_t score(struct wf_log_parser *parser, wf_log_line_reader *read,
                    const struct wf_str *lines, size_t count, size_t needed) {
    size_t entries = 0, leveled = 0, complete = 0, others = 0;
    bool opens = false;
    for (size_t i = 0; i < count; i++) {
        if (entries + 2 * leveled + 3 * (count - i) < needed)
            return 0;
        struct wf_log_entry entry = {0};
        if (read(parser, lines[i], &entry)) {
            entries += !entry.is_aside;
            leveled += entry.level != NULL;
            complete += entry.level && entry.stamp.traits;
            opens |= i == 0 && complete;
        }
    }
    for (size_t i = 0; entries && !opens && i < count; i++)
        others += !read(parser, lines[i], &(struct wf_log_entry){0}) &&
                  !wf_log_continues_entry(lines[i]) &&
                  !(i + 1 < count && is_heading(parser, read, lines[i], lines[i + 1]));
    const bool fits = opens || entries >= others || complete * (complete < 3 ? 4 : 40) >= others;
    return fits ? entries + 2 * leveled : 0;
}

static bool choose_reader(struct wf_log_layout *layout, const struct wf_str *lines, size_t count) {
    struct wf_log_parser parser = wf_log_parser_start(NULL, layout);
    layout->columns = wf_log_learn_columns(&parser, lines, count);
    layout->w3c = wf_log_learn_w3c(lines, count);
    layout->name = "text";
    layout->read = wf_log_read_text;
    /* Plain text can make something of most layouts, so it has to do clearly better. */
    size_t of_text = score(&parser, wf_log_read_text, lines, count, 0), best = 0;
    of_text -= of_text / 4;
    for (size_t i = 0; layouts[i].read != wf_log_read_text; i++) {
        const size_t needed = best < of_text ? of_text : best + 1;
        const size_t fit = score(&parser, layouts[i].read, lines, count, needed);
        if (fit >= needed) {
            best = fit;
            layout->name = layouts[i].name;
            layout->read = layouts[i].read;
        }
    }
    return best || of_text;
}

struct yield {
    size_t leveled, unwrapped, timed, numbered, high_numbered;
    size_t headings, headed; /* lines with a time and no level; of those, above the reverse */
};

static struct yield try_layout(const struct wf_log_layout *layout, const struct wf_str *lines,
                               size_t count) {
    struct wf_log_parser parser = wf_log_parser_start(NULL, layout);
    struct yield yield = {0};
    bool below_time = false;
    for (size_t i = 0; i < count; i++) {
        struct wf_log_entry entry = {0};
        const enum wf_log_line_kind kind = wf_log_read_line(&parser, lines[i], &entry);
        yield.headed += below_time && entry.level && !entry.stamp.traits;
        below_time = !entry.level && entry.stamp.traits;
        yield.headings += below_time;
        if (kind > WF_LINE_STRAY)
            continue;
        const char number = entry.other_level.len == 1 ? *entry.other_level.ptr : '\0';
        yield.leveled += entry.level != NULL;
        yield.unwrapped += entry.is_unwrapped;
        yield.timed += entry.stamp.traits != 0;
        yield.numbered += is_digit(number);
        yield.high_numbered += number == '6' || number == '7';
    }
    return yield;
}

/* Whether the lines are better read as what is inside a container's frames. */
static bool choose_framed(struct wf_arena *arena, struct wf_log_layout *layout, bool fits_bare,
                          const struct wf_str *lines, size_t count) {
    struct wf_str *insides = WF_NEW_ARRAY(arena, struct wf_str, count + 1);
    size_t framed = 0, named = 0, filled = 0;
    for (size_t i = 0; i < count; i++) {
        const struct wf_log_frame frame = wf_log_frame_of(lines[i]);
        framed += frame.named || frame.time;
        named += frame.named;
        if (frame.inside.len && (frame.named || frame.time))
            insides[filled++] = frame.inside;
    }
    /* Compose begins with lines of its own about pulling and building. */
    if (!framed || framed * 4 < count || (layout->read == wf_log_read_cri && fits_bare))
        return false;
    struct wf_log_layout inner = *layout;
    inner.framed = true;
    choose_reader(&inner, insides, filled);
    const struct yield with = try_layout(&inner, lines, count);
    const size_t without = fits_bare ? try_layout(layout, lines, count).leveled : 0;
    if (!(with.leveled || with.timed) || with.leveled < without - (named ? without / 4 : 0) ||
        (!named && without == count))
        return false;
    *layout = inner;
    return true;
}

bool wf_log_detect(struct wf_arena *arena, struct wf_log_layout *layout, const struct wf_str *lines,
                   size_t count) {
    const bool fits_bare = choose_reader(layout, lines, count);
    if (!choose_framed(arena, layout, fits_bare, lines, count) && !fits_bare)
        return false;
    if (layout->read == wf_log_read_json || layout->read == wf_log_read_logfmt ||
        layout->read == wf_log_read_syslog) {
        /* Much of a log is routine, and on other scales of one digit 6 is fatal or unused. */
        layout->wraps = true;
        const struct yield yield = try_layout(layout, lines, count);
        layout->wraps = yield.unwrapped * 4 > yield.leveled;
        layout->numbers_as_syslog = yield.high_numbered * 4 > yield.numbered;
    } else if (layout->read == wf_log_read_text) {
        const struct yield yield = try_layout(layout, lines, count);
        layout->headed = yield.headed > 1 && yield.headed * 5 >= yield.headings * 4;
    }
    return true;
}

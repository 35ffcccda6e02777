#include "log/level.h"

#include "log/ascii.h"

#include <endian.h>
#include <strings.h>

/* The first rows of the table. */
enum { INFO, DEBUG, WARN, ERROR, WARNING, TRACE, NOTICE, FATAL, VERBOSE, CRIT, ALERT, EMERG };

#define LEVEL(name, severity)                                                                      \
    { name, sizeof(name) - 1, WF_LOG_##severity, false }
#define WEAK(name)                                                                                 \
    { name, sizeof(name) - 1, WF_LOG_ROUTINE, true }
const struct wf_log_level wf_log_levels[WF_LOG_MAX_LEVELS] = {
    LEVEL("INFO", ROUTINE),
    LEVEL("DEBUG", ROUTINE),
    LEVEL("WARN", WARNING),
    LEVEL("ERROR", ERROR),
    LEVEL("WARNING", WARNING),
    LEVEL("TRACE", ROUTINE),
    LEVEL("NOTICE", ROUTINE),
    LEVEL("FATAL", ERROR),
    LEVEL("VERBOSE", ROUTINE),
    LEVEL("CRIT", ERROR),
    LEVEL("ALERT", ERROR),
    LEVEL("EMERG", ERROR),
    LEVEL("CRITICAL", ERROR),
    LEVEL("SEVERE", ERROR),
    LEVEL("ERR", ERROR),
    LEVEL("PANIC", ERROR),
    LEVEL("DPANIC", ERROR),
    LEVEL("EMERGENCY", ERROR),
    LEVEL("FTL", ERROR),
    LEVEL("CRT", ERROR),
    LEVEL("ERRO", ERROR),
    LEVEL("FATA", ERROR),
    LEVEL("FAIL", ERROR),
    LEVEL("错误", ERROR),
    LEVEL("严重", ERROR),
    LEVEL("WRN", WARNING),
    LEVEL("警告", WARNING),
    LEVEL("INF", ROUTINE),
    LEVEL("DBG", ROUTINE),
    LEVEL("VRB", ROUTINE),
    LEVEL("TRC", ROUTINE),
    LEVEL("DEBU", ROUTINE),
    LEVEL("DBUG", ROUTINE),
    LEVEL("TRCE", ROUTINE),
    LEVEL("INFORMATION", ROUTINE),
    LEVEL("INFORMATIONAL", ROUTINE),
    WEAK("LOG"),
    WEAK("NOTE"),
    WEAK("SYSTEM"),
    WEAK("CONFIG"),
    WEAK("FINE"),
    LEVEL("FINER", ROUTINE),
    LEVEL("FINEST", ROUTINE),
    WEAK("SUCCESS"),
    LEVEL("信息", ROUTINE),
    LEVEL("调试", ROUTINE),
    LEVEL("EROR", ERROR),
    LEVEL("FAILURE", ERROR),
    WEAK("STATEMENT"),
    WEAK("DETAIL"),
    WEAK("HINT"),
    WEAK("CONTEXT"),
    WEAK("QUERY"),
    WEAK("DEFAULT"), /* Google Cloud's */
    WEAK("MESSAGE"), /* GLib's */
    LEVEL("SILLY", ROUTINE),
    /* java.util.logging writes its levels in the machine's language. */
    LEVEL("SCHWERWIEGEND", ERROR),
    LEVEL("WARNUNG", WARNING),
    LEVEL("GRAVE", ERROR),
    LEVEL("AVERTISSEMENT", WARNING),
    LEVEL("INFOS", ROUTINE),
    LEVEL("ADVERTENCIA", WARNING),
    LEVEL("INFORMACIÓN", ROUTINE),
    LEVEL("ADVERTÊNCIA", WARNING),
    LEVEL("INFORMAÇÕES", ROUTINE),
    LEVEL("AVVERTENZA", WARNING),
    LEVEL("INFORMAZIONI", ROUTINE),
    LEVEL("重大", ERROR),
    LEVEL("情報", ROUTINE),
    LEVEL("심각", ERROR),
    LEVEL("경고", WARNING),
    LEVEL("정보", ROUTINE),
};

static uint64_t folded(const char *text) {
    uint64_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    return le64toh(bytes) & 0xDFDFDFDFDFDFDFDFU;
}

/* Most words that are looked up are no level, and an empty slot says so at once. */
enum { SLOTS = 256 };
static uint8_t slots[SLOTS]; /* one more than a row */

static size_t slot_of(uint64_t key) { return key * 0x9E3779B97F4A7C15U >> 56; }

__attribute__((constructor)) static void fill_slots(void) {
    for (size_t row = 0; wf_log_levels[row].length; row++) {
        size_t slot = slot_of(folded(wf_log_levels[row].name));
        while (slots[slot])
            slot = (slot + 1) % SLOTS;
        slots[slot] = (uint8_t)(row + 1);
    }
}

const struct wf_log_level *wf_log_level_find(struct wf_str word) {
    if (word.len < 3 || word.len >= sizeof wf_log_levels->name)
        return NULL;
    const uint64_t key = folded(word.ptr) & (word.len < 8 ? ~(~0ULL << 8 * word.len) : ~0ULL);
    for (size_t slot = slot_of(key); slots[slot]; slot = (slot + 1) % SLOTS) {
        const struct wf_log_level *level = &wf_log_levels[slots[slot] - 1];
        if (level->length == word.len && folded(level->name) == key &&
            (word.len <= 8 || strncasecmp(level->name, word.ptr, word.len) == 0))
            return level;
    }
    return NULL;
}

const struct wf_log_level *wf_log_level_of_letter(char letter) {
    static const char letters[] = "IDWEVTFAC";
    static const int rows[] = {INFO, DEBUG, WARN, ERROR, VERBOSE, TRACE, FATAL, FATAL, CRIT};
    const char *found = is_upper(letter) ? strchr(letters, letter) : NULL;
    return found ? &wf_log_levels[rows[found - letters]] : NULL;
}

const struct wf_log_level *wf_log_level_of_number(enum wf_log_scale scale, long number) {
    static const struct {
        long first, step, count;
        int rows[8];
    } scales[] = {
        [WF_SCALE_UNKNOWN] = {0, 1, 0, {0}},
        [WF_SCALE_SYSLOG] = {0, 1, 8, {EMERG, ALERT, CRIT, ERROR, WARNING, NOTICE, INFO, DEBUG}},
        [WF_SCALE_PINO] = {10, 10, 6, {TRACE, DEBUG, INFO, WARN, ERROR, FATAL}},
        [WF_SCALE_PYTHON] = {10, 10, 5, {DEBUG, INFO, WARNING, ERROR, CRIT}},
        [WF_SCALE_OTEL] = {1, 4, 6, {TRACE, DEBUG, INFO, WARN, ERROR, FATAL}},
    };
    const long place = (number - scales[scale].first) / scales[scale].step;
    return number >= scales[scale].first && place < scales[scale].count
               ? &wf_log_levels[scales[scale].rows[place]]
               : NULL;
}

const struct wf_log_level *wf_log_level_named(const struct wf_log_level_names *names,
                                              struct wf_str written) {
    for (size_t i = 0; i < names->count; i++)
        if (names->items[i].written.len == written.len &&
            strncasecmp(names->items[i].written.ptr, written.ptr, written.len) == 0)
            return names->items[i].level;
    return NULL;
}

bool wf_log_is_status(struct wf_str text) {
    return text.len == 3 && text.ptr[0] >= '1' && text.ptr[0] <= '5' && is_digit(text.ptr[1]) &&
           is_digit(text.ptr[2]);
}

const struct wf_log_level *wf_log_level_of_status(const char status[3]) {
    return &wf_log_levels[status[0] == '5' ? ERROR : status[0] == '4' ? WARN : INFO];
}

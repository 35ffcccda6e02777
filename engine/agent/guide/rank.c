/* A tool fits a goal by the rare words that they share, and by the values for it that the goal
 * names: a file that it reads, a code that passes its pattern. */
#include "agent/guide/prospect.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* In tenths. */
enum { IN_NAME = 16, IN_PURPOSE = 10, IN_RESULT = 10, IN_PARAMETER = 6, FEW_FIELDS = 10 };

static void add_words(struct wf_map *words, const char *text, int64_t weight) {
    struct wf_arena scratch = {0};
    const struct wf_value *stems = wf_words_of(&scratch, text);
    for (size_t i = 0; i < stems->count; i++) {
        struct wf_map_entry *entry = wf_map_entry(words, stems->items[i]->string);
        entry->number = weight > entry->number ? weight : entry->number;
    }
    wf_arena_release(&scratch);
}

static void index_tool(struct wf_map *words, const struct wf_toolspec *tool) {
    add_words(words, tool->name, IN_NAME);
    add_words(words, tool->description, IN_PURPOSE);
    add_words(words, tool->use_when, IN_PURPOSE);
    for (size_t i = 0; i < tool->params.count; i++)
        if (!tool->params.items[i].is_advanced)
            add_words(words, tool->params.items[i].name, IN_PARAMETER);
    /* Those of a built-in tool are named for programs; those of an effect tell nothing of it. */
    const struct wf_schema *item = wf_schema_items(tool->returns);
    const struct wf_value *fields =
        tool->folder && tool->risk == WF_RISK_READ
            ? wf_schema_property_names(words->arena, item ? item : tool->returns)
            : NULL;
    for (size_t i = 0; i < wf_count(fields); i++)
        add_words(words, wf_text(fields->items[i]),
                  fields->count <= FEW_FIELDS ? IN_RESULT : IN_PARAMETER);
}

void wf_index_tools(struct wf_agent *agent) {
    for (size_t i = 0; i < agent->box.count && !agent->records[i].words.arena; i++) {
        agent->records[i].words.arena = agent->arena;
        index_tool(&agent->records[i].words, agent->box.offers[i].tool);
    }
}

static double weight_of(const struct wf_prospect *prospect, const struct wf_value *word) {
    const struct wf_map_entry *entry = wf_map_find(&prospect->record->words, word->string);
    return entry ? (double)entry->number / 10 : 0;
}

double wf_weight_of_words(const struct wf_prospect *prospect, const struct wf_value *words) {
    double weight = 0;
    for (size_t i = 0; i < words->count; i++)
        weight += weight_of(prospect, words->items[i]);
    return weight;
}

/* From near 0, for a word of every tool, to 1 for that of one. */
static double rarity_of(const struct wf_outlook *outlook, const struct wf_value *word) {
    double users = 0;
    for (size_t i = 0; i < outlook->count; i++)
        users += weight_of(&outlook->prospects[i], word) > 0;
    return users ? log(1 + (double)outlook->count / users) / log(1 + (double)outlook->count) : 0;
}

/* Of a file's name only the ending says what to do with it, and only where no lookup knows the
 * file. */
static const struct wf_value *words_sought(const struct wf_outlook *outlook) {
    struct wf_buf text = {0};
    for (size_t i = 0; i < outlook->goal.literals->count; i++) {
        const char *literal = wf_text(outlook->goal.literals->items[i]);
        const bool is_file = wf_looks_like_path(literal) && !wf_prospect_of(outlook, literal);
        if (!is_file || (strchr("/.", *literal) && strrchr(literal, '.')))
            wf_buf_printf(&text, "%s ", is_file ? strrchr(literal, '.') : literal);
    }
    return wf_words_of(outlook->arena, wf_buf_finish(&text, outlook->arena));
}

static bool is_answered(const struct wf_outlook *outlook, const struct wf_value *word) {
    for (size_t i = 0; i < outlook->count; i++)
        if (outlook->prospects[i].record->successes && weight_of(&outlook->prospects[i], word) > 0)
            return true;
    return false;
}

static double fit_of_values(const struct wf_prospect *prospect) {
    double needed = 0, optional = 0;
    for (size_t i = 0; i < prospect->count; i++) {
        const struct wf_opening *opening = &prospect->openings[i];
        const bool has_code =
            wf_text(wf_at(opening->given, 0)) ||
            (opening->is_required && prospect->takes_result && wf_text(wf_at(opening->found, 0)));
        const double fit =
            has_code || opening->mention >= WF_NAMED_EXACTLY
                ? 1.5
                : opening->mention / (double)(wf_count(opening->named) > 1 ? 3 : 1.5);
        /* Where nothing fits, what is at hand comes first. */
        if (!i && opening->param->choices && wf_count(opening->choices))
            optional += 0.2;
        if (opening->is_required || !i)
            needed = fit > needed ? fit : needed;
        else if (opening->mention >= WF_NAMED || has_code)
            optional += 0.5;
        /* Such as a table without a column of text, for a tool that reads texts. */
        if (!opening->is_required && opening->is_blocked && i == 1)
            optional -= 1;
    }
    return needed + (optional < 0.9 ? optional : 0.9);
}

static bool supplies(const struct wf_prospect *reader, const struct wf_prospect *blocked) {
    const struct wf_schema *returns = reader->offer->tool->returns;
    for (size_t i = 0; i < blocked->count; i++)
        if (blocked->openings[i].is_required && blocked->openings[i].is_blocked &&
            wf_schema_names_property(returns, blocked->openings[i].param->name))
            return true;
    return false;
}

static bool looks_at_subject(const struct wf_prospect *reader, const struct wf_prospect *effect) {
    return reader->count && effect->count &&
           wf_text_equal(reader->openings->param->name, effect->openings->param->name);
}

static bool is_about_files(const struct wf_outlook *outlook) {
    static const char *const stems[] = {"file",     "folder",  "directori",
                                        "document", "everyth", "content"};
    for (size_t i = 0; i < WF_COUNT(stems); i++)
        if (wf_list_has_text(outlook->goal.words, stems[i]))
            return true;
    return !outlook->goal.is_question ||
           strncasecmp(outlook->goal.text, "list", strlen("list")) == 0;
}

static int best_first(const void *a, const void *b) {
    const struct wf_prospect *first = a, *second = b;
    if (first->fit != second->fit)
        return first->fit > second->fit ? -1 : 1;
    return first->offer < second->offer ? -1 : 1;
}

void wf_outlook_rank(struct wf_outlook *outlook) {
    const struct wf_value *words = words_sought(outlook);
    for (size_t i = 0; i < outlook->count; i++) {
        outlook->prospects[i].fit = fit_of_values(&outlook->prospects[i]);
        outlook->prospects[i].news = 0;
    }
    for (size_t w = 0; w < words->count; w++) {
        const double rarity = rarity_of(outlook, words->items[w]);
        const bool is_new = rarity > 0 && !is_answered(outlook, words->items[w]);
        for (size_t i = 0; rarity > 0 && i < outlook->count; i++) {
            const double share = rarity * weight_of(&outlook->prospects[i], words->items[w]);
            outlook->prospects[i].fit += share;
            outlook->prospects[i].news += is_new ? share : 0;
        }
    }
    /* That a goal names what an effect could act on is no reason for the effect. */
    for (size_t i = 0; i < outlook->count; i++) {
        struct wf_prospect *prospect = &outlook->prospects[i];
        if (!wf_only_reads(prospect) &&
            (outlook->goal.is_question || prospect->fit == fit_of_values(prospect)))
            prospect->fit /= 2;
        /* A goal that names a folder is more often after something that is written there. */
        if (!prospect->offer->tool->folder &&
            wf_text_equal(prospect->offer->tool->name, "file.list") && !is_about_files(outlook))
            prospect->fit /= 4;
        /* A skill is a whole job, which a goal asks for by its name: "report", not "sales". */
        const struct wf_toolspec *tool = prospect->offer->tool;
        const struct wf_value *name =
            tool->skill && !tool->folder ? wf_words_of(outlook->arena, tool->name) : NULL;
        if (wf_count(name) && !wf_list_has(words, name->items[name->count - 1])) {
            prospect->fit /= 4;
            prospect->news /= 4;
        }
    }
    /* The way to a tool that lacks a value leads through one that gives it. */
    for (size_t i = 0; i < outlook->count; i++) {
        struct wf_prospect *reader = &outlook->prospects[i];
        double lent = 0;
        for (size_t k = 0; reader->is_ready && wf_only_reads(reader) && k < outlook->count; k++) {
            const struct wf_prospect *blocked = &outlook->prospects[k];
            if (!blocked->is_ready && blocked->news > lent && supplies(reader, blocked))
                lent = blocked->news;
            if (outlook->is_conditional && !wf_only_reads(blocked) && blocked->fit > lent &&
                looks_at_subject(reader, blocked))
                lent = blocked->fit;
        }
        reader->fit += reader->fit >= 1 ? lent / 2 : 0;
    }
    qsort(outlook->prospects, outlook->count, sizeof *outlook->prospects, best_first);
}

void wf_outlook_search(struct wf_outlook *outlook, const char *query, struct wf_list_builder *names,
                       size_t most) {
    const struct wf_value *words = wf_words_of(outlook->arena, query);
    struct wf_prospect *found = WF_NEW_ARRAY(outlook->arena, struct wf_prospect, outlook->count);
    for (size_t i = 0; i < outlook->count; i++) {
        found[i] = outlook->prospects[i];
        found[i].fit = wf_spells_out(query, found[i].offer->tool->name) ? 100 : 0;
    }
    for (size_t w = 0; w < words->count; w++) {
        const double rarity = rarity_of(outlook, words->items[w]);
        for (size_t i = 0; i < outlook->count; i++)
            found[i].fit += rarity * weight_of(&found[i], words->items[w]);
    }
    qsort(found, outlook->count, sizeof *found, best_first);
    for (size_t i = 0; i < most && i < outlook->count && found[i].fit > 0; i++)
        wf_list_add(names, wf_string(names->arena, found[i].offer->tool->name));
}

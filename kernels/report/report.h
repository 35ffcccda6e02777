/* report.generate writes each part twice as it goes: as HTML and as Markdown. Data stays text
 * in both, and an author's or a model's Markdown is made inert first. report.c owns the two
 * buffers. */
#ifndef WF_REPORT_REPORT_H
#define WF_REPORT_REPORT_H

#include "common/markup.h"

wf_kernel wf_report_generate;

struct wf_report {
    const struct wf_kernel_call *call;
    struct wf_arena *arena;
    const char *name, *title;
    struct wf_buf html, markdown;
    int level; /* of the next heading */
    struct wf_list_builder image_paths;
    size_t image_bytes, table_count;
};

/* Data, which stays text in both forms. */
void wf_report_text(struct wf_report *report, struct wf_str text);
/* Markup of ours, in each form. */
void wf_report_markup(struct wf_report *report, const char *html, const char *markdown);
/* These two write nothing for NULL or "". */
void wf_report_heading(struct wf_report *report, int level, const char *text);
void wf_report_note(struct wf_report *report, const char *class_name, const char *text);

/* Each of these takes the argument of its name, which may be absent. */
bool wf_report_prose(struct wf_report *report, const struct wf_value *markdown,
                     struct wf_error *err);
bool wf_report_image(struct wf_report *report, const struct wf_value *image, struct wf_error *err);
bool wf_report_table(struct wf_report *report, const struct wf_value *table, struct wf_error *err);

/* From the `decimals`, `prefix`, `suffix`, `plain` and `signed` of a column or a figure. */
struct wf_number_style wf_report_number_style(const struct wf_value *spec, int decimals);

#endif

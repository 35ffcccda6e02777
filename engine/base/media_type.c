#include "base/media_type.h"

#include "base/file.h"

#include <strings.h>

#define OFFICE "application/vnd.openxmlformats-officedocument."

static const struct {
    const char *ending, *name;
} usual[] = {
    {".csv", "text/csv"},
    {".tsv", "text/tab-separated-values"},
    {".txt", "text/plain"},
    {".log", "text/plain"},
    {".md", "text/markdown"},
    {".html", "text/html"},
    {".json", "application/json"},
    {".xml", "application/xml"},
    {".yaml", "application/yaml"},
    {".pdf", "application/pdf"},
    {".zip", "application/zip"},
    {".gz", "application/gzip"},
    {".tar", "application/x-tar"},
    {".xlsx", OFFICE "spreadsheetml.sheet"},
    {".docx", OFFICE "wordprocessingml.document"},
    {".pptx", OFFICE "presentationml.presentation"},
    {".png", "image/png"},
    {".jpg", "image/jpeg"},
    {".jpeg", "image/jpeg"},
    {".gif", "image/gif"},
    {".webp", "image/webp"},
    {".svg", "image/svg+xml"},
    {".mp3", "audio/mpeg"},
    {".wav", "audio/wav"},
    {".mp4", "video/mp4"},
};

const char *wf_media_type_of_file(const char *path) {
    const char *ending = strrchr(wf_path_name(path), '.');
    for (size_t i = 0; ending && i < WF_COUNT(usual); i++)
        if (strcasecmp(usual[i].ending, ending) == 0)
            return usual[i].name;
    return "application/octet-stream";
}

const char *wf_media_ending(const char *name) {
    for (size_t i = 0; i < WF_COUNT(usual); i++)
        if (strcmp(usual[i].name, name) == 0)
            return usual[i].ending;
    return "";
}

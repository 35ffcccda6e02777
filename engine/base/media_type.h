/* The usual endings of files and their media types, for what is sent or saved. The names are
 * static, in lower case and without parameters. */
#ifndef WF_BASE_MEDIA_TYPE_H
#define WF_BASE_MEDIA_TYPE_H

/* By its ending, in any case; "application/octet-stream" for one that is not known. */
const char *wf_media_type_of_file(const char *path);
const char *wf_media_ending(const char *name); /* with its dot; or "" */

#endif

/* The release, as wfrun tells it to people and to other programs. */
#ifndef WF_BASE_VERSION_H
#define WF_BASE_VERSION_H

#define WF_VERSION "0.2.0"

#endif

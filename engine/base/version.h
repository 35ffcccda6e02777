#ifndef WF_BASE_VERSION_H
#define WF_BASE_VERSION_H

#define WF_VERSION "0.1.0"

#endif

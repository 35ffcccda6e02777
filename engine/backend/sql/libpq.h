/* libpq, loaded by the first call that needs it: with its TLS, Kerberos and LDAP it takes longer to
 * load than most runs take to finish. */
#ifndef WF_BACKEND_SQL_LIBPQ_H
#define WF_BACKEND_SQL_LIBPQ_H

#include "base/error.h"

#include <postgresql/libpq-fe.h>

/* clang-format off */
#define WF_PQ_FUNCTIONS(X)                                                                         \
    X(cancel) X(clear) X(cmdTuples) X(connectdbParams) X(conninfo) X(conninfoFree)                 \
    X(conninfoParse) X(consumeInput) X(errorMessage) X(finish) X(flush) X(fname) X(freeCancel)     \
    X(ftype) X(getCancel) X(getResult) X(getisnull) X(getlength) X(getvalue) X(isBusy)             \
    X(libVersion) X(nfields) X(ntuples) X(paramtype) X(resultErrorField) X(resultStatus)           \
    X(sendDescribePrepared) X(sendPrepare) X(sendQuery) X(sendQueryParams) X(serverVersion)        \
    X(setNoticeReceiver) X(setSingleRowMode) X(setnonblocking) X(socket) X(status)                 \
    X(transactionStatus)
/* clang-format on */

struct wf_pq {
#define WF_PQ_FIELD(name) __typeof__(PQ##name) *(name);
    WF_PQ_FUNCTIONS(WF_PQ_FIELD)
#undef WF_PQ_FIELD
};

/* Valid, and constant, once wf_pq_load has returned true. Any thread may call that. */
extern struct wf_pq wf_pq;
bool wf_pq_load(struct wf_error *err);

#endif

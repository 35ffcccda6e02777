#include "backend/sql/pg_intake.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PIECE_BYTES = 32 << 10 };

bool wf_pg_intake_open(struct wf_pg_intake *intake, PGconn *connection) {
    *intake = (struct wf_pg_intake){fcntl(wf_pq.socket(connection), F_DUPFD_CLOEXEC, 0), {-1, -1}};
    return intake->server >= 0 &&
           socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, intake->pair) == 0;
}

void wf_pg_intake_close(const struct wf_pg_intake *intake) {
    const int descriptors[] = {intake->server, intake->pair[0], intake->pair[1]};
    for (size_t i = 0; i < WF_COUNT(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
}

bool wf_pg_intake_read(const struct wf_pg_intake *intake, PGconn *connection, size_t *bytes) {
    char piece[PIECE_BYTES];
    const ssize_t length = recv(intake->server, piece, sizeof piece, MSG_DONTWAIT);
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return true;
    /* libpq finds the end of the connection for itself, and words it. */
    if (length <= 0)
        return wf_pq.consumeInput(connection);
    *bytes += (size_t)length;
    const int own = wf_pq.socket(connection);
    if (send(intake->pair[1], piece, (size_t)length, 0) != length ||
        dup3(intake->pair[0], own, O_CLOEXEC) < 0)
        return false;
    bool ok;
    do
        ok = wf_pq.consumeInput(connection);
    while (ok && recv(intake->pair[0], piece, 1, MSG_PEEK) > 0);
    /* After a failure it may have closed its descriptor, whose number is then another's. */
    return wf_pq.socket(connection) == own && dup3(intake->server, own, O_CLOEXEC) >= 0 && ok;
}

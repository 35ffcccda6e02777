/* SQLite's connection, between the journal and the disk. To parse the schema and the statements
 * anew for each process would take a third of the simulation's time. So the connection of a process
 * that ends can be handed to the next, with its statements and nothing else: the log's index is
 * wiped, which makes SQLite drop its pages and recover the log as after a crash. */
#ifndef WF_SIM_CONNECTION_H
#define WF_SIM_CONNECTION_H

#include <stdbool.h>

struct sim_connecting {
    bool is_handed_on;    /* else each is really opened and closed */
    int checkpoint_pages; /* the length of the log at which SQLite empties it; 0 as released */
    int page_bytes;       /* of a new database; 0 as released */
};

/* Call it while the journal is closed. */
void sim_connection_set_up(struct sim_connecting connecting);

#endif

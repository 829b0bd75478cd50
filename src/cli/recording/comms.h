/* Identifies a communicator alike on all of its ranks, which never exchanged a name for it: by its
 * parent, its members, and how many with both the same were made before it. */
#ifndef MPISLICE_CLI_RECORDING_COMMS_H
#define MPISLICE_CLI_RECORDING_COMMS_H

#include "cli/recording/recording.h"

/* For one rank's records. Set the first two members, and zero the rest. */
struct comm_builder {
    struct recording *recording;
    int rank;
    struct group {
        struct progression {
            int first, step, count;
        } * progressions;
        size_t length;
        int size;
    } groups[2];
    struct table made_before;
    size_t posts_before; /* the last communicator */
};

/* These take a RECORD_MEMBERS and a RECORD_COMM, and return false if it makes no sense. */
bool comm_builder_add(struct comm_builder *builder, const struct record *record);
bool comm_builder_finish(struct comm_builder *builder, const struct record *record,
                         struct comm_view *view);

void comm_builder_free(struct comm_builder *builder);

#endif

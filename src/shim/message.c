#include "shim/message.h"

#include "shim/map.h"
#include "shim/memory.h"

#include <string.h>

struct message {
    struct communicator *comm;
    int source, tag;
    uint64_t notes[LENGTH(((struct call *)0)->notes)];
};

static struct map messages;

void message_track(const struct call *probe)
{
    if (*probe->message == MPI_MESSAGE_NO_PROC)
        return;
    uintptr_t key = (uintptr_t)*probe->message;
    struct message *message = map_get(&messages, key);
    if (message) /* The handle's last message was received out of sight. */
        communicator_release(message->comm);
    else
        map_put(&messages, key, message = allocate(1, sizeof *message));
    communicator_retain(probe->comm);
    message->comm = probe->comm;
    message->source = probe->status->MPI_SOURCE;
    message->tag = probe->status->MPI_TAG;
    memcpy(message->notes, probe->notes, sizeof message->notes);
}

bool message_take(struct call *receive)
{
    if (*receive->message == MPI_MESSAGE_NO_PROC) {
        receive->source = MPI_PROC_NULL;
        return true;
    }
    uintptr_t key = (uintptr_t)*receive->message;
    struct message *message = map_get(&messages, key);
    if (!message)
        return false;
    receive->comm = message->comm;
    receive->source = message->source;
    receive->receive_tag = message->tag;
    memcpy(receive->notes, message->notes, sizeof receive->notes);
    map_remove(&messages, key);
    free(message);
    return true;
}

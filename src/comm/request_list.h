/* Checking the array of handles that a wait or a test is given. */
#ifndef MPISLICE_COMM_REQUEST_LIST_H
#define MPISLICE_COMM_REQUEST_LIST_H

#include "comm/request_table.h"

/* An array's requests, each kind in a chain of its own, in the array's order. */
typedef struct {
    pending *sends, *others;
    bool has_nulls;
} request_list;

/* For a handle that is not null, once all before it have been listed. NULL if it is not that of a
 * pending request, or has come before. */
ALWAYS_INLINE pending *list_request(const mps_request *handles, int index)
{
    pending *request = find_request(handles[index]);
    if (UNLIKELY(!request) ||
        UNLIKELY(request->index < index && handles[request->index] == handles[index]))
        return NULL;
    request->index = index;
    return request;
}

/* Returns the index of the first bad handle, or `count` if there is none. */
ALWAYS_INLINE int list_requests(int count, const mps_request *handles, request_list *list)
{
    pending **last_send = &list->sends, **last_other = &list->others;
    list->has_nulls = false;
    for (int i = 0; i < count; i++) {
        if (!handles[i]) {
            list->has_nulls = true;
            continue;
        }
        pending *request = list_request(handles, i);
        if (UNLIKELY(!request))
            return i;
        if (request->role == SENDING) {
            *last_send = request;
            last_send = &request->next;
        } else {
            *last_other = request;
            last_other = &request->next;
        }
    }
    *last_send = *last_other = NULL;
    return count;
}

/* Says what is wrong with the handle at `index`, and returns false. */
COLD bool refuse_handle(call *c, int count, const mps_request *handles, int index);

/* Refuses a bad array. It lists the requests, so no other thread may be waiting for one. */
bool check_requests(call *c, int count, const mps_request *handles);

/* Refuses a bad handle, and writes nothing to its request. */
bool check_request(call *c, const mps_request *handle);

#endif

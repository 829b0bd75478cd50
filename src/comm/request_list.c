#include "comm/request_list.h"

COLD static void explain_handle(call *c, int index, int count, bool is_repeat)
{
    text *t = begin_problem(&c->problem, MPS_KIND_LIFETIME, MPI_ERR_REQUEST);
    if (count > 1)
        say(t, "requests[%d] of %d ", index, count);
    else
        say(t, "the request ");
    say(t, "%s",
        is_repeat ? "is in the array twice" : "was completed already, or was never started");
}

bool check_requests(call *c, int count, const mps_request *handles)
{
    request_list list;
    if (count < 0)
        return REFUSE(&c->problem, MPS_KIND_ARGUMENT, MPI_ERR_COUNT,
                      "the number of requests is negative: %d", count);
    if (count > 0 && !check_pointer(c, handles, "the request's address"))
        return false;
    const int bad = list_requests(count, handles, &list);
    if (bad < count)
        explain_handle(c, bad, count, find_request(handles[bad]) != NULL);
    return bad == count;
}

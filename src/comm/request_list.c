#include "comm/request_list.h"

bool refuse_handle(call *c, int count, const mps_request *handles, int index)
{
    const bool is_repeat = find_request(handles[index]) != NULL;
    text *t = begin_problem(&c->problem, MPS_KIND_LIFETIME, MPI_ERR_REQUEST);
    if (count > 1)
        say(t, "requests[%d] of %d ", index, count);
    else
        say(t, "the request ");
    say(t, "%s",
        is_repeat ? "is in the array twice" : "was completed already, or was never started");
    return false;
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
    return bad == count || refuse_handle(c, count, handles, bad);
}

bool check_request(call *c, const mps_request *handle)
{
    return check_pointer(c, handle, "the request's address") &&
           (!*handle || find_request(*handle) || refuse_handle(c, 1, handle, 0));
}

#include "ring.h"

#include "spy.h"

static int complete(way how, mps_request *request)
{
    int result = MPI_SUCCESS, is_done = 0;
    if (how == BY_WAITANY)
        return mps_waitany(1, request, &is_done, MPI_STATUS_IGNORE);
    if (how == BY_WAITALL)
        return mps_waitall(1, request, MPI_STATUSES_IGNORE);
    while (how == BY_TEST && !is_done)
        result = mps_test(request, &is_done, MPI_STATUS_IGNORE);
    return how == BY_TEST ? result : mps_wait(request, MPI_STATUS_IGNORE);
}

int pass_on(way how, mps_slice out, mps_slice in, int tag, MPI_Comm comm)
{
    mps_request sending = MPS_REQUEST_NULL, receiving;
    if (how == BY_SENDRECV)
        return mps_sendrecv(out, NEXT, tag, in, PREVIOUS, tag, comm, MPI_STATUS_IGNORE);
    if (how != BY_RECV)
        assert_ok(mps_irecv(in, PREVIOUS, tag, comm, &receiving));
    assert_ok(how == BY_SEND ? mps_send(out, NEXT, tag, comm)
                             : mps_isend(out, NEXT, tag, comm, &sending));
    const int result = how == BY_RECV ? mps_recv(in, PREVIOUS, tag, comm, MPI_STATUS_IGNORE)
                                      : complete(how, &receiving);
    assert_ok(mps_wait(&sending, MPI_STATUS_IGNORE));
    return result;
}

/* A plan of mps_sendrecv's shows it, by receiving plain elements. That plan is made only once. */
bool has_fences(void)
{
    static bool is_known, answer;
    if (is_known)
        return answer;
    int out = 0, in;
    spy.kept_type = MPI_DATATYPE_NULL;
    for (int i = 0; i < 8; i++)
        assert_ok(mps_sendrecv(MPS_VALUE(out), NEXT, 0, MPS_VALUE(in), PREVIOUS, 0, WORLD,
                               MPI_STATUS_IGNORE));
    is_known = true;
    answer = spy.kept_type == MPI_INT;
    return answer;
}

/* A list of runs is fresh if the compiler can tell that nothing has written to it since mps_runs,
 * as when that is the argument of a call. There is then no change for a fingerprint to show, and
 * the compiler leaves out the reading of it. The call still checks every run. */
#ifndef MPISLICE_DETAIL_FRESH_RUNS_H
#define MPISLICE_DETAIL_FRESH_RUNS_H

#include <mpislice/slice.h>

/* Any write that might reach the list might also reach the witness, which mps_runs has added in. */
MPS_INLINE bool mps_has_fresh_runs_(mps_slice s)
{
    const ptrdiff_t change = s.start[MPS_MAX_DIMS - 1] - *mps_witness_(s.runs);
    return __builtin_constant_p(change) && change == 0;
}

/* The slice for a point-to-point call that follows at once. */
MPS_INLINE mps_slice mps_hand_over_(mps_slice s, bool has_fresh_runs)
{
    if (has_fresh_runs) {
        s.flags |= MPS_FRESH_RUNS_;
        s.start[MPS_MAX_DIMS - 1] = 0; /* as it is already, but without reading the witness */
        s.runs_fingerprint = s.flaw == MPS_SOUND_ ? mps_guess_fingerprint_(s.runs, s.run_count) : 0;
    }
    return s;
}

#endif

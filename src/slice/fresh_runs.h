/* The fingerprint of a fresh list (see mpislice/detail/fresh_runs.h) serves only to find a kept
 * plan, whose list is then compared exactly. So one that has long stayed the same is guessed. */
#ifndef MPISLICE_SLICE_FRESH_RUNS_H
#define MPISLICE_SLICE_FRESH_RUNS_H

#include "slice/layout.h"

/* `fingerprint` is the list's true one now. A fresh list has never changed, but this puts an end to
 * a wrong guess. */
bool has_list_changed(const mps_slice *s, uint64_t fingerprint);

/* For a layout that is not empty. Its plan would be kept where no call looks for it. */
static inline bool was_guessed_wrong(const layout *l)
{
    const mps_slice *s = l->slice;
    return (s->flags & MPS_FRESH_RUNS_) && l->fingerprint != s->runs_fingerprint;
}

#endif

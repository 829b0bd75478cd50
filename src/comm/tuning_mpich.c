#include "comm/runtime.h"
#include "comm/tuning_rules.h"
#include "slice/processor.h"

static bool mpich_on_zen_packs(const traffic *t)
{
    if (t->bytes < KB(16) || t->stretch < (is_exchange(t) ? 768 : 384))
        return true;
    return t->bytes >= KB(96) &&
           (is_exchange(t) ? t->bytes < MB(3) : t->stretch < 768 && t->bytes < KB(1536));
}

/* In an exchange, far cores need both ends to pack. */
bool mpich_on_zen5_needs_trials(const traffic *t)
{
    return !is_exchange(t) && t->stretch < KB(8);
}

static bool mpich_on_zen5_packs(const traffic *t)
{
    if (is_exchange(t))
        return t->stretch < KB(runtime.ucx_copies_messages ? 16 : 4) || mpich_on_zen_packs(t);
    if (t->use == TO_WRITE && may_have_trials(t) && t->bytes > KB(256) && t->stretch >= 256 &&
        !is_listed(t) && !t->pass)
        return false; /* far cores lose little by that, and near ones then find their way */
    return t->stretch < KB(1) || t->bytes <= KB(t->stretch < KB(2)   ? 2048
                                                : t->stretch < KB(4) ? 128
                                                                     : 8);
}

static bool mpich_on_xeon_packs(const traffic *t)
{
    return is_exchange(t) ? t->stretch < KB(1) || t->bytes < KB(512)
                          : t->stretch < 256 || t->bytes < KB(16);
}

static bool mpich_on_sapphire_packs(const traffic *t)
{
    if (is_exchange(t) && t->stretch >= 192 && t->bytes >= KB(12) && t->bytes < KB(96))
        return false;
    if (!is_exchange(t) && t->stretch >= 64 && t->bytes >= (t->stretch < 128 ? MB(3) : KB(768)))
        return false;
    return mpich_on_xeon_packs(t);
}

/* The longer a datatype's list of blocks, the longer MPICH takes over each byte. */
bool mpich_packs(const traffic *t)
{
    if (is_listed(t) && t->stretches >= 3072)
        return true;
    if (t->has_holes)
        return t->stretch <= KB(1);
    if (tuned_for == SAPPHIRE)
        return mpich_on_sapphire_packs(t);
    if (tuned_for == ZEN5)
        return mpich_on_zen5_packs(t);
    return tuned_for == XEON ? mpich_on_xeon_packs(t) : mpich_on_zen_packs(t);
}

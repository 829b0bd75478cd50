#include "slice/processor.h"

#include <stdlib.h>
#include <strings.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

_Atomic(processor) tuned_for;

/* The nearest of those that were measured. */
static processor this_processor(void)
{
#ifdef __x86_64__
    enum { FAMILY_OF_ZEN5 = 0x1a, AVX512_FP16 = 1 << 23 };
    unsigned signature, features, unused;
    if (__builtin_cpu_is("amd") && __get_cpuid(1, &signature, &unused, &unused, &unused)) {
        if ((signature >> 8 & 0xf) + (signature >> 20 & 0xff) >= FAMILY_OF_ZEN5)
            return ZEN5;
        return __builtin_cpu_supports("avx512f") ? ZEN4 : ZEN3; /* these two are one family */
    }
    if (__get_cpuid_count(7, 0, &unused, &unused, &unused, &features) && features & AVX512_FP16)
        return SAPPHIRE; /* the first Xeon that has it */
#endif
    return XEON;
}

static processor named_processor(const char *name)
{
    static const char *const names[PROCESSORS] = {"xeon", "sapphire", "zen3", "zen4", "zen5"};
    for (processor p = XEON; p < PROCESSORS; p++)
        if (strcasecmp(name, names[p]) == 0)
            return p;
    text message = {0};
    say(&message,
        "MPISLICE_TUNING is ignored: it must be xeon, sapphire, zen3, zen4 or zen5, not \"%s\"",
        name);
    mps_log_finding(
        &(mps_finding){.kind = MPS_KIND_ARGUMENT, .is_warning = true, .message = message.chars});
    return this_processor();
}

void choose_tuning(void)
{
    const char *name = getenv("MPISLICE_TUNING");
    tuned_for = name && *name ? named_processor(name) : this_processor();
}

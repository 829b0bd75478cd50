/* The processor that copy loops and routes are tuned for. */
#ifndef MPISLICE_SLICE_PROCESSOR_H
#define MPISLICE_SLICE_PROCESSOR_H

#include "slice/problem.h"

typedef enum { XEON, SAPPHIRE, ZEN3, ZEN4, ZEN5, PROCESSORS } processor;

INTERNAL _Atomic(processor) tuned_for;

/* Goes by $MPISLICE_TUNING, or else by the processor that this runs on. */
void choose_tuning(void);

#endif

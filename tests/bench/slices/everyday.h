/* A broadcast, an allreduce, an allgather and an all-to-all, all contiguous. */
#ifndef BENCH_EVERYDAY_H
#define BENCH_EVERYDAY_H

/* Each rank gives `n` elements. */
void race_everyday_calls(int n);

#endif

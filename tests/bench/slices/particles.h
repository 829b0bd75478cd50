/* Exchanges of `n` padded structs: adjacent ones, and those of a fixed, shuffled list. */
#ifndef BENCH_PARTICLES_H
#define BENCH_PARTICLES_H

void race_particles(int n);

#endif

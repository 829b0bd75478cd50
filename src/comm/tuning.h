/* The measured crossovers between the ways in which a large slice can travel. They depend on the
 * MPI library and on the processor. None of them changes the message. */
#ifndef MPISLICE_COMM_TUNING_H
#define MPISLICE_COMM_TUNING_H

#include "slice/check.h"

typedef enum {
    BLOCKING,
    WITH_A_SEND,  /* blocking, while this rank's own send is under way */
    AMONG_OTHERS, /* blocking, with other receives that a probe would keep waiting */
    NONBLOCKING,
    COLLECTIVE
} call_mode;

/* What the choice goes by. A stretch is a run of adjacent bytes. */
typedef struct {
    size_t bytes, stretches;
    size_t stretch;   /* the mean length of one */
    size_t element;   /* in bytes */
    size_t stride;    /* from one to the next, or 0 if the slice lists them or their rows */
    size_t pass;      /* the stretches in the innermost of several loops, or 0 if there is one */
    size_t cut;       /* as cut_at_page_ends gives it */
    size_t exchanges; /* as exchanges_at gives them */
    purpose use;
    call_mode mode;
    bool is_shuffled; /* the stretches do not ascend in memory */
    bool is_ragged;   /* they differ in length, which defeats the branch predictor in MPI's copy */
    bool is_dense;    /* the stretches are longer than the gaps of the innermost loop or list */
    bool has_holes;   /* the elements are structs, which MPI copies one by one on either route */
    bool is_only_padded; /* their members fill most of them, with no hole between two */
    bool has_long_doubles;
} traffic;

bool is_quicker_packed(const traffic *t);

/* The same for a rank's message to itself, under Open MPI. */
bool is_own_message_quicker_packed(const traffic *t);

/* For a small, regular slice that repeats. Past this size glibc copies a packed one by a string
 * move, which is slow to start. */
enum { MOST_BYTES_COPIED_BY_A_LOOP = 2112 };
bool is_small_block_quicker_in_place(size_t bytes, size_t stretch, size_t stride);

/* Whether MPI's two copies of freshly packed data take no longer than its single one. */
bool is_quick_to_copy_twice(const layout *l, call_mode mode);

/* Whether a packed send gains by a gap, which has MPI copy it twice itself. */
bool is_quicker_with_a_gap(const layout *l, call_mode mode);

/* Whether a larger one does too, since it stands in for the datatype that a like receiver takes. */
bool stands_in_for_a_datatype(const traffic *t);

/* Whether it depends on where the peer runs, if a send is quicker packed or in place. Only some
 * modest sends are worth finding that out for. */
enum { MOST_MODEST_BYTES = 128 << 10, STRETCHES_OF_A_TRIED_EXCHANGE = 256 };
bool needs_trials(const traffic *t);
bool has_trials(void); /* for any send at all */

/* Whether a posted receive may be in an exchange that has them. */
bool may_end_a_trial(const layout *l, bool is_staged);

/* Whether a posted receive gains by a fence: one that is packed anyway, and one that is not. */
bool is_quicker_fenced(const layout *l, size_t exchanges);
bool is_worth_staging_for_a_fence(const layout *l);

/* Whether a buffer of 4 KB or more, sent without a gap, may be better reclaimed before it is
 * packed: by clearing it, or in an exchange by a store to each line. */
enum { SOONER_SAMPLED_THAN_CLEARED = 64 << 10 };
bool may_gain_by_clearing(const layout *l, call_mode mode);
bool is_worth_touching(size_t bytes);

/* Whether a blocking receive of adjacent elements is better staged behind a guard than probed for.
 * A probe has Open MPI copy a message from a sender with gaps once more. */
bool is_quicker_unprobed(size_t bytes, call_mode mode);

/* A gap keeps a receiver waiting until the sender next calls MPI. So a posted send gets one only
 * where packing stands in for a datatype, which would do the same. In an exchange, a peer that
 * posts its own receive has MPI copy the message twice anyway, and on Zen 3 the gap delays that. */
bool may_post_with_a_gap(size_t stretch, bool is_two_way);

#endif

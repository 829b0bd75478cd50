/* Between far cores a send may take half as long packed, and between near ones twice as long.
 * Nothing tells a rank where its peer runs. So a repeated send times both routes now and then,
 * and takes the quicker until the next time. Its receiver cannot tell them apart. */
#ifndef MPISLICE_COMM_TRIAL_H
#define MPISLICE_COMM_TRIAL_H

#include "comm/wire.h"

typedef struct {
    MPI_Datatype in_place;
    wire staged;         /* but for its buffer */
    scratch loan;        /* the buffer of a packed message that is under way */
    double start, end;   /* of the last message that was timed */
    double least[2];     /* seconds, in place and packed */
    double longest_copy; /* a message that takes longer has waited for something else */
    unsigned arrivals;   /* of receives that are timed, when that message started */
    uint8_t turn;        /* it wraps, which starts the next trial */
    uint8_t exchanges;
    bool is_posted, was_packed;
    bool packs_by_rule;
} trial;

/* Whether the send of a layout with gaps, at this line, is one to try. `packs` is its route if not.
 * A yes leaves the trial ready for plan_trial. */
bool may_go_on_trial(trial *t, const layout *l, call_mode mode, int line, bool packs);

/* Whether a packed send is that of a table which will go on trial if it lasts. With a kept plan it
 * would not be asked again. */
bool awaits_a_trial(const layout *l, call_mode mode, int line);

/* An abandoned send never gives its buffer back, so a program that abandons one has no more. */
void end_all_trials(void);

/* Makes the wire the slice's own datatype, as it is between turns, and the first that the call
 * holds. `load` will fill a staged one. */
bool plan_trial(call *c, const layout *l, call_mode mode, trial *t, wire *w, mover **load);

/* For a plan that will serve only this message. */
void go_by_the_rule(trial *t);

/* Notes a further call at this line, unless the send no longer needs trials. */
bool goes_on_trying(trial *t, const layout *l, call_mode mode, int line);

/* Chooses the route of one message. */
void begin_turn(trial *t, const layout *l, wire *w);

/* For when MPI has done with the message. */
void end_turn(trial *t, const layout *l, wire *w);

/* For the end of a posted receive that may end a trial. */
void note_arrival(void);

#endif

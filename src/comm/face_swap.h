/* Filling the two outer faces of one dimension. */
#ifndef MPISLICE_COMM_FACE_SWAP_H
#define MPISLICE_COMM_FACE_SWAP_H

#include "comm/face.h"

/* With the neighbours, of which there is at least one. A face of the wrong length does not stop the
 * rest, so no neighbour is left waiting. */
bool swap_faces(call *c, faces *f);

/* For a rank that is its own neighbour on both sides. */
bool copy_around(call *c, const faces *f);

#endif

/* Checked slices of C arrays for MPI. This header includes all the others. */
#ifndef MPISLICE_MPISLICE_H
#define MPISLICE_MPISLICE_H

#include <mpislice/collective.h>
#include <mpislice/describe.h>
#include <mpislice/failure.h>
#include <mpislice/point_to_point.h>
#include <mpislice/request.h>
#include <mpislice/slice.h>
#include <mpislice/tool.h>
#include <mpislice/whole_array.h>

#endif

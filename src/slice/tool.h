/* The tool that mps_attach_tool gave; all zero without one. */
#ifndef MPISLICE_SLICE_TOOL_H
#define MPISLICE_SLICE_TOOL_H

#include "slice/problem.h"

INTERNAL mps_tool attached_tool;

#endif

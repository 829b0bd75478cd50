/* A selection drawn against its array, in text. */
#ifndef MPISLICE_CLI_REPORT_PICTURE_H
#define MPISLICE_CLI_REPORT_PICTURE_H

#include "cli/memory.h"

#include <jansson.h>
#include <stdio.h>

/* From a record's `picture`; NULL if there is none that can be drawn. */
const struct picture *load_picture(struct pool *pool, const json_t *json);

void print_picture(FILE *out, const struct picture *picture);

#endif

/* The rules of a --suppress file. The command checks them, and the shim applies them. */
#ifndef MPISLICE_SHIM_SUPPRESSIONS_H
#define MPISLICE_SHIM_SUPPRESSIONS_H

#include <stdbool.h>
#include <stddef.h>

/* Each field is a shell pattern, or NULL for anything. */
struct suppression {
    const char *kind, *function, *file;
};

/* The names of the values of mps_kind that a rule can silence. */
enum { SUPPRESSIBLE_KINDS = 5 };
extern const char *const suppressible_kinds[SUPPRESSIBLE_KINDS];

/* Parses one line, which it changes and `rule` then points into. A blank line or a comment gives a
 * rule with no field. Returns NULL, or the word that makes no sense. */
const char *suppression_parse(char *line, struct suppression *rule);

/* `function` and `file` may be NULL. */
bool suppression_matches(const struct suppression *rule, const char *kind, const char *function,
                         const char *file);

#endif

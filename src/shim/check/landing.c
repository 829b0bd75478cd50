#include "shim/check/landing.h"

#include "shim/objects/taken_addresses.h"

/* Bytes that are mistaken for elements lead at most so many times too far. */
enum { LARGEST_ELEMENT_BYTES = 16 };

struct survey {
    const struct call *call;
    const struct object *home;
    struct object other;
    struct span at_home, abroad;
    int part, first_abroad, pieces;
    bool is_listed;   /* the program gave offsets, which it could have aimed at another object */
    bool is_in_bytes; /* and gave them in bytes */
};

static bool is_set(struct span span)
{
    return span.lo < span.hi;
}

static void widen(struct span *bounds, struct span span)
{
    bounds->lo = span.lo < bounds->lo ? span.lo : bounds->lo;
    bounds->hi = span.hi > bounds->hi ? span.hi : bounds->hi;
}

/* Ends the survey unless each piece is at home or in one and the same other object. */
static bool note_piece(void *context, uintptr_t address, size_t bytes,
                       const struct basic_type *basic)
{
    (void)basic;
    struct survey *survey = context;
    struct span span = {(int64_t)address, (int64_t)(address + bytes)};
    if (++survey->pieces > MOST_PIECES || span.lo < 0)
        return false;
    if (object_holds(survey->home, address, address + bytes)) {
        widen(&survey->at_home, span);
        return true;
    }
    if (!is_set(survey->abroad)) {
        survey->first_abroad = survey->part;
        if (!object_find(survey->call, address, CACHED, &survey->other) ||
            survey->other.storage == IN_FRAME)
            return false;
    }
    widen(&survey->abroad, span);
    return object_holds(&survey->other, address, address + bytes);
}

static bool note_part(struct survey *survey, const struct part *part)
{
    const struct datatype *type = part->type;
    struct span span = span_of(part);
    bool has_offsets = type->is_indexed || type->has_addresses;
    if (!has_offsets || object_holds(survey->home, (uintptr_t)span.lo, (uintptr_t)span.hi))
        return note_piece(survey, (uintptr_t)span.lo, (size_t)(span.hi - span.lo), NULL);
    survey->is_listed = true;
    survey->is_in_bytes |= type->has_addresses;
    /* Mixed data is what programs collect from several variables. */
    return type->uniform && !type->is_opaque &&
           datatype_walk(type, part->address, part->count, note_piece, survey);
}

/* A buffer argument may be only a base, such as `array - 1`, that lies in `home` by chance. */
static bool is_home_intended(const struct survey *survey, uintptr_t base)
{
    return is_set(survey->at_home) ||
           (base == survey->home->start &&
            (size_t)(survey->abroad.hi - survey->abroad.lo) < survey->home->size);
}

static bool is_within_reach(const struct survey *survey)
{
    int64_t start = (int64_t)survey->home->start, size = (int64_t)survey->home->size;
    int64_t reach = survey->is_in_bytes ? size : size * LARGEST_ELEMENT_BYTES;
    return survey->abroad.lo >= start - reach && survey->abroad.hi <= start + size + reach;
}

/* Whether the data lies where a program would put it, had it wanted the other object. */
static bool looks_aimed(const struct survey *survey)
{
    const struct object *home = survey->home, *other = &survey->other;
    int64_t offset = survey->abroad.lo - (int64_t)other->start;
    bool reaches_end = survey->abroad.hi == (int64_t)(other->start + other->size);
    bool is_one_row_too_far = other->start == home->start + home->size && !reaches_end &&
                              other->size <= home->size && !survey->is_in_bytes;
    if (offset == 0 && !is_one_row_too_far)
        return true;
    if (!survey->is_listed)
        return false;
    bool are_rows = home->storage == ON_HEAP && other->storage == ON_HEAP &&
                    home->block->origin == other->block->origin;
    return reaches_end || are_rows || offset == survey->at_home.lo - (int64_t)home->start ||
           may_have_taken_address(other->start, other->size);
}

struct landing landing_of(const struct call *call, const struct buffer *buffer,
                          const struct object *home)
{
    const struct landing unknown = {.verdict = NOT_KNOWN_TO_MISS};
    struct survey survey = {.call = call,
                            .home = home,
                            .at_home = {INT64_MAX, INT64_MIN},
                            .abroad = {INT64_MAX, INT64_MIN},
                            .is_listed = buffer->given.form >= ELEMENT_DISPLACEMENTS,
                            .is_in_bytes = buffer->given.form >= BYTE_DISPLACEMENTS};
    if (home->storage == IN_FRAME)
        return unknown;
    for (; survey.part < buffer->part_count; survey.part++)
        if (!is_empty(&buffer->parts[survey.part]) &&
            !note_part(&survey, &buffer->parts[survey.part]))
            return unknown;
    if (!is_set(survey.abroad) || !is_home_intended(&survey, (uintptr_t)buffer->given.address) ||
        !is_within_reach(&survey) || looks_aimed(&survey))
        return unknown;
    return (struct landing){survey.is_in_bytes ? PROBABLY_MISSES : MISSES, survey.first_abroad};
}

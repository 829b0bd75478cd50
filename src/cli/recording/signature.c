#include "cli/recording/signature.h"

#include <inttypes.h>

enum { MOST_PIECES_SHOWN = 6 };

const char alike_types_advice[] =
    "The bytes arrive unchanged here, but the MPI standard asks for the same types on both sides.";

static bool is_integer(const struct elements *elements)
{
    return elements->class == ELEMENT_SIGNED || elements->class == ELEMENT_UNSIGNED;
}

static enum agreement compare_elements(const struct elements *a, const struct elements *b)
{
    if (a->class > b->class)
        return compare_elements(b, a);
    if (a->class == ELEMENT_BYTE) /* Boost.MPI sends bool as bytes */
        return b->class <= ELEMENT_ARCHIVE || b->class == ELEMENT_BOOLEAN ? TYPES_AGREE
                                                                          : TYPES_ALIKE;
    if (a->class <= ELEMENT_ARCHIVE || b->class == ELEMENT_OTHER)
        return TYPES_AGREE;
    if (a->class == ELEMENT_REAL && b->class == ELEMENT_COMPLEX && b->size == 2 * a->size)
        return TYPES_ALIKE;
    /* char and wchar_t are integers under other names. */
    bool is_same_kind = a->class == b->class || (a->class == ELEMENT_CHARACTER && is_integer(b));
    return is_same_kind && a->size == b->size ? TYPES_AGREE : TYPES_DIFFER;
}

struct place {
    const struct signature *type;
    size_t piece;
    uint64_t bytes_left;
};

static void enter_piece(struct place *place, size_t piece)
{
    const struct signature *type = place->type;
    place->piece = piece % type->length;
    const struct elements *elements = &type->pieces[place->piece];
    place->bytes_left = type->length == 1 ? UINT64_MAX : elements->count * elements->size;
}

enum agreement compare_types(const struct data *a, const struct data *b)
{
    if (a->type == b->type || a->type->length == 0 || b->type->length == 0)
        return TYPES_AGREE;
    struct place places[] = {{.type = a->type}, {.type = b->type}};
    enter_piece(&places[0], 0);
    enter_piece(&places[1], 0);
    uint64_t left = a->bytes < b->bytes ? a->bytes : b->bytes;
    enum agreement worst = TYPES_AGREE;
    /* Two repeating sequences that agree for the sum of their periods agree for ever. */
    for (size_t steps = 4 * (a->type->length + b->type->length); left > 0 && steps > 0; steps--) {
        enum agreement here =
            compare_elements(&a->type->pieces[places[0].piece], &b->type->pieces[places[1].piece]);
        worst = here > worst ? here : worst;
        uint64_t step = left;
        for (int i = 0; i < 2; i++)
            step = places[i].bytes_left < step ? places[i].bytes_left : step;
        left -= step;
        for (int i = 0; i < 2; i++)
            if ((places[i].bytes_left -= step) == 0)
                enter_piece(&places[i], places[i].piece + 1);
    }
    return worst;
}

const char *describe_type(struct pool *pool, const struct signature *type)
{
    const char *list = "";
    for (size_t i = 0; i < type->length && i < MOST_PIECES_SHOWN; i++) {
        const struct elements *piece = &type->pieces[i];
        const char *count = piece->count > 1 ? pool_format(pool, "%" PRIu64 " ", piece->count) : "";
        list = pool_format(pool, "%s%s%s%s", list, i > 0 ? ", " : "", count, piece->name);
    }
    if (type->length == 1)
        return list;
    return pool_format(pool, "{%s%s}", list, type->length > MOST_PIECES_SHOWN ? ", ..." : "");
}

const char *describe_data(struct pool *pool, const struct data *data)
{
    const struct signature *type = data->type;
    if (data->bytes == 0)
        return "no data";
    if (is_archive(type))
        return pool_format(pool, "a Boost archive of %" PRIu64 " bytes", data->bytes);
    uint64_t period = 0;
    for (size_t i = 0; i < type->length; i++)
        period += type->pieces[i].count * type->pieces[i].size;
    if (period == 0)
        return pool_format(pool, "%" PRIu64 " bytes", data->bytes);
    const char *pieces = describe_type(pool, type);
    if (data->bytes % period != 0)
        return pool_format(pool, "%" PRIu64 " bytes of %s", data->bytes, pieces);
    return pool_format(pool, "%" PRIu64 " x %s", data->bytes / period, pieces);
}

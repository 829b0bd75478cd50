#include "cli/report/picture.h"

#include "cli/logs/log_file.h"
#include "cli/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIMS = 4, MAX_PARTS = 4, ARRAY_CELLS = 32, MAX_OUTSIDE_CELLS = 14, MAX_LABEL = 48 };

struct axis {
    int64_t extent, lo, hi;
};

struct picture {
    const char *name, *unit;
    size_t dims;
    struct axis axes[MAX_DIMS];
};

/* The ends of the array and of the selection cut an axis into parts. Each gets the room for its
 * label however small it is, and no more than fits a screen however large. */
struct part {
    int64_t from, to;
    bool is_inside, is_asked;
    int cells;
};

struct ruler {
    struct axis axis;
    struct part parts[MAX_PARTS];
    size_t count;
};

const struct picture *load_picture(struct pool *pool, const json_t *json)
{
    const json_t *dims = json_object_get(json, "dims");
    if (json_array_size(dims) == 0 || json_array_size(dims) > MAX_DIMS)
        return NULL;
    struct picture *picture = pool_zeroed(pool, 1, sizeof *picture);
    picture->name = pool_string(pool, string_field(json, "name", "the array"));
    picture->unit = pool_string(pool, string_field(json, "unit", "elements"));
    picture->dims = json_array_size(dims);
    for (size_t i = 0; i < picture->dims; i++) {
        const json_t *dim = json_array_get(dims, i);
        picture->axes[i] = (struct axis){integer_field(dim, "extent"), integer_field(dim, "lo"),
                                         integer_field(dim, "hi")};
        if (picture->axes[i].extent < 0)
            return NULL;
    }
    return picture;
}

/* ---- Layout ---- */

static uint64_t distance(int64_t from, int64_t to)
{
    return (uint64_t)to - (uint64_t)from;
}

static int compare_marks(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void add_part(struct ruler *ruler, int64_t from, int64_t to, bool is_asked)
{
    int64_t extent = ruler->axis.extent;
    struct part part = {from, to, from >= 0 && to <= extent, is_asked, 0};
    double scale = extent < ARRAY_CELLS / 4 ? 4 : (double)ARRAY_CELLS / (double)extent;
    double cells = (double)distance(from, to) * scale + 0.5;
    part.cells = !part.is_inside && cells > MAX_OUTSIDE_CELLS ? MAX_OUTSIDE_CELLS : (int)cells;
    int label = snprintf(NULL, 0, "%" PRId64 " ", from);
    if (part.cells < label)
        part.cells = label;
    ruler->parts[ruler->count++] = part;
}

static struct ruler ruler_of(struct axis axis)
{
    struct ruler ruler = {.axis = axis};
    int64_t first = axis.lo < axis.hi ? axis.lo : axis.hi;
    int64_t last = axis.lo < axis.hi ? axis.hi : axis.lo;
    int64_t marks[] = {0, axis.extent, first, last};
    qsort(marks, 4, sizeof *marks, compare_marks);
    bool has_array = false;
    for (size_t i = 0; i + 1 < 4; i++) {
        int64_t from = marks[i], to = marks[i + 1];
        bool is_empty_array = axis.extent == 0 && from == 0 && to == 0 && !has_array;
        bool is_stray_point = from == to && from == first && (from < 0 || from > axis.extent);
        if (from < to || is_empty_array || is_stray_point)
            add_part(&ruler, from, to, !is_empty_array && from >= first && to <= last);
        has_array |= is_empty_array;
    }
    return ruler;
}

static bool opens_array(const struct ruler *ruler, size_t i)
{
    return ruler->parts[i].is_inside && (i == 0 || !ruler->parts[i - 1].is_inside);
}

static bool closes_array(const struct ruler *ruler, size_t i)
{
    return ruler->parts[i].is_inside && (i + 1 == ruler->count || !ruler->parts[i + 1].is_inside);
}

/* ---- Drawing ---- */

static void print_run(FILE *out, char cell, int count)
{
    char run[ARRAY_CELLS + MAX_LABEL] = "";
    memset(run, cell, (size_t)count);
    show(out, cell == 'X' || cell == '<' ? STYLE_ERROR : STYLE_PLAIN, "%s", run);
}

/* Each number stands over the first cell of its part. */
static void print_marks(FILE *out, const struct ruler *ruler, int margin)
{
    fprintf(out, "%*s", margin, "");
    for (size_t i = 0; i < ruler->count; i++)
        fprintf(out, "%s%-*" PRId64, opens_array(ruler, i) ? " " : "",
                ruler->parts[i].cells + closes_array(ruler, i), ruler->parts[i].from);
    const struct part *last = &ruler->parts[ruler->count - 1];
    if (last->to > last->from)
        fprintf(out, "%" PRId64, last->to);
    fputc('\n', out);
}

static void print_border(FILE *out, const struct ruler *columns, int margin)
{
    fprintf(out, "%*s", margin, "");
    for (size_t i = 0; i == 0 || !closes_array(columns, i - 1); i++) {
        fputs(opens_array(columns, i) ? "+" : "", out);
        print_run(out, columns->parts[i].is_inside ? '-' : ' ', columns->parts[i].cells);
    }
    fputs("+\n", out);
}

static char cell_of(const struct part *row, const struct part *column, bool is_reversed)
{
    bool is_inside = row->is_inside && column->is_inside;
    if (!row->is_asked || !column->is_asked)
        return is_inside && row->from < row->to && column->from < column->to ? '.' : ' ';
    return (char)(is_reversed ? '<' : is_inside ? '#' : 'X');
}

static void print_cells(FILE *out, const struct part *row, const struct ruler *columns,
                        bool is_reversed)
{
    const char *side = row->is_inside ? "|" : " ";
    size_t count = columns->count;
    while (count > 0 && cell_of(row, &columns->parts[count - 1], is_reversed) == ' ' &&
           !(row->is_inside && columns->parts[count - 1].is_inside))
        count--;
    for (size_t i = 0; i < count; i++) {
        fputs(opens_array(columns, i) ? side : "", out);
        print_run(out, cell_of(row, &columns->parts[i], is_reversed), columns->parts[i].cells);
        if (closes_array(columns, i) && (row->is_inside || i + 1 < count))
            fputs(side, out);
    }
    fputc('\n', out);
}

static void print_bar(FILE *out, struct axis axis, const char *label)
{
    struct ruler ruler = ruler_of(axis);
    print_marks(out, &ruler, 4 + (int)strlen(label) + 1);
    show(out, STYLE_PLAIN, "    %s ", label);
    print_cells(out, &(struct part){.to = 1, .is_inside = true, .is_asked = true}, &ruler,
                axis.lo > axis.hi);
}

static void print_grid(FILE *out, struct axis down, struct axis across)
{
    struct ruler rows = ruler_of(down), columns = ruler_of(across);
    char labels[MAX_PARTS][MAX_LABEL + sizeof "rows "];
    int width = (int)strlen("columns");
    for (size_t i = 0; i < rows.count; i++) {
        int length = snprintf(labels[i], sizeof labels[i], "rows [%" PRId64 ", %" PRId64 ")",
                              rows.parts[i].from, rows.parts[i].to);
        width = length > width ? length : width;
    }
    fprintf(out, "    %-*s ", width, "columns");
    print_marks(out, &columns, 0);
    for (size_t i = 0; i < rows.count; i++) {
        if (opens_array(&rows, i))
            print_border(out, &columns, 4 + width + 1);
        bool is_blank = !rows.parts[i].is_inside && !rows.parts[i].is_asked;
        fprintf(out, "    %-*s ", width, is_blank ? "  :" : labels[i]);
        print_cells(out, &rows.parts[i], &columns, down.lo > down.hi || across.lo > across.hi);
        if (closes_array(&rows, i))
            print_border(out, &columns, 4 + width + 1);
    }
}

static void print_legend(FILE *out, const struct picture *picture)
{
    bool is_reversed = false;
    for (size_t i = 0; i < picture->dims; i++)
        is_reversed |= picture->axes[i].lo > picture->axes[i].hi;
    if (is_reversed)
        show(out, STYLE_DIM, "    < asked for backwards   . the rest of %s\n", picture->name);
    else
        show(out, STYLE_DIM, "    # asked for   X asked for, but outside %s\n", picture->name);
}

void print_picture(FILE *out, const struct picture *picture)
{
    if (picture->dims == 1) {
        print_bar(out, picture->axes[0], picture->unit);
    } else if (picture->dims == 2) {
        print_grid(out, picture->axes[0], picture->axes[1]);
    } else {
        for (size_t i = 0; i < picture->dims; i++) {
            char label[MAX_LABEL];
            snprintf(label, sizeof label, "dimension %zu", i);
            print_bar(out, picture->axes[i], label);
        }
    }
    print_legend(out, picture);
}

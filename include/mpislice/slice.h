/* Slices, and selecting from them. Ranges are half-open and count from the slice that they are
 * applied to. Nothing clamps or wraps: a bad selection is remembered, and the call that is given
 * the slice refuses it. */
#ifndef MPISLICE_SLICE_H
#define MPISLICE_SLICE_H

#include <mpislice/detail/api.h>

#define MPS_MAX_DIMS 4
#define MPS_UNKNOWN_ROOM SIZE_MAX
/* For a dimension of an array with no elements, where nothing tells its length. */
#define MPS_UNKNOWN_EXTENT (MPS_CAST_(ptrdiff_t, INT32_MAX) - 1)

typedef struct {
    ptrdiff_t lo, hi;
} mps_range;

typedef enum {
    MPS_STRUCT, /* anything else; it needs mps_typed */
    MPS_CHAR,
    MPS_SIGNED_CHAR,
    MPS_UNSIGNED_CHAR,
    MPS_SHORT,
    MPS_UNSIGNED_SHORT,
    MPS_INT,
    MPS_UNSIGNED,
    MPS_LONG,
    MPS_UNSIGNED_LONG,
    MPS_LONG_LONG,
    MPS_UNSIGNED_LONG_LONG,
    MPS_FLOAT,
    MPS_DOUBLE,
    MPS_LONG_DOUBLE,
    MPS_BOOL,
    MPS_FLOAT_COMPLEX,
    MPS_DOUBLE_COMPLEX,
    MPS_LONG_DOUBLE_COMPLEX,
    MPS_WCHAR,
    MPS_BYTE
} mps_element;

/* The flags of mps_describe. */
enum {
    MPS_READ_ONLY = 1,     /* the elements are const */
    MPS_CLAIMED = 2,       /* the extents are the caller's word, not the type's */
    MPS_ROW_TABLE = 4,     /* the base is a table of pointers, one for each row */
    MPS_NOT_ROW_MAJOR = 32 /* the container is stored in another order, and is refused */
};

/* Private: what selection leaves in a slice. */
enum { MPS_HAS_RUNS_ = 8, MPS_HAS_DATATYPE_ = 16 };
enum {
    MPS_SOUND_,
    MPS_BAD_DIMS_,
    MPS_BAD_ORDER_,
    MPS_NO_SUCH_DIM_,
    MPS_BAD_RANGE_,
    MPS_ROWS_AFTER_RUNS_,
    MPS_UNEVEN_ROW_
};

/* A value that owns nothing. Its members are private. */
typedef struct {
    const void *base;
    const char *name;
    size_t element_size;
    size_t room;
    unsigned char element, dims, flags, flaw;
    int flaw_dim;
    ptrdiff_t extent[MPS_MAX_DIMS], start[MPS_MAX_DIMS], length[MPS_MAX_DIMS];
    MPI_Datatype datatype;
    const mps_range *runs;
    size_t run_count;
    uint64_t runs_fingerprint;
    mps_range asked; /* by the flaw; without one, `lo` is the serial of a sealed list, or 0 */
} mps_slice;

/* Nothing: an empty part, or an argument that this rank does not use. */
#ifdef __cplusplus
#define MPS_NONE (mps_slice())
#else
#define MPS_NONE ((mps_slice){0})
#endif

/* The constructor behind the macros of describe.h, for bindings. It describes a row-major array
 * of 0 to 4 dimensions; 0 is one element. `room` is the number of bytes known to follow `base`,
 * or MPS_UNKNOWN_ROOM. `name` must outlive any request that uses the slice. */
MPS_DOES_NOT_READ_(1)
MPS_INLINE mps_slice mps_describe(const void *base, const char *name, mps_element element,
                                  size_t element_size, unsigned flags, int dims,
                                  const ptrdiff_t *extents, size_t room)
{
    mps_slice s;
    const int least = (flags & MPS_ROW_TABLE) ? 1 : 0;
    const bool fits = dims >= least && dims <= MPS_MAX_DIMS;
    /* Member by member: zeroing the whole struct first compiles to a slow `rep stos`. */
    s.base = base;
    s.name = name;
    s.element_size = element_size;
    s.room = room;
    s.element = MPS_CAST_(unsigned char, element);
    s.dims = MPS_CAST_(unsigned char, fits ? dims : 0);
    s.flags = MPS_CAST_(unsigned char, flags &(MPS_READ_ONLY | MPS_CLAIMED | MPS_ROW_TABLE));
    s.flaw = !fits ? MPS_BAD_DIMS_ : (flags & MPS_NOT_ROW_MAJOR) ? MPS_BAD_ORDER_ : MPS_SOUND_;
    s.flaw_dim = dims;
    s.extent[0] = s.length[0] = s.dims > 0 ? extents[0] : 1;
    s.extent[1] = s.length[1] = s.dims > 1 ? extents[1] : 1;
    s.extent[2] = s.length[2] = s.dims > 2 ? extents[2] : 1;
    s.extent[3] = s.length[3] = s.dims > 3 ? extents[3] : 1;
    s.start[0] = s.start[1] = s.start[2] = s.start[3] = 0;
    s.datatype = MPI_DATATYPE_NULL;
    s.runs = NULL;
    s.run_count = 0;
    s.runs_fingerprint = 0;
    s.asked.lo = s.asked.hi = 0;
    return s;
}

/* Private: keeps a slice's first flaw, for the call that refuses it. */
MPS_INLINE void mps_note_flaw_(mps_slice *s, int flaw, int dim, ptrdiff_t lo, ptrdiff_t hi)
{
    if (s->flaw != MPS_SOUND_)
        return;
    s->flaw = MPS_CAST_(unsigned char, flaw);
    s->flaw_dim = dim;
    s->asked.lo = lo;
    s->asked.hi = hi;
}

/* For bindings that know how long each row really is. A row whose length is not the slice's
 * second extent is refused. */
MPS_INLINE mps_slice mps_row_length(mps_slice s, ptrdiff_t row, ptrdiff_t length)
{
    if (length != s.extent[1])
        mps_note_flaw_(&s, MPS_UNEVEN_ROW_, 1, row, length);
    return s;
}

/* Gives the elements a committed MPI datatype; structs need one. A datatype is refused if its
 * extent is not the element's size, or if it reaches outside the element. A receive leaves alone
 * the members that it omits. */
MPS_INLINE mps_slice mps_typed(mps_slice s, MPI_Datatype element)
{
    s.datatype = element;
    s.flags |= MPS_HAS_DATATYPE_;
    return s;
}

/* Selects [lo, hi) of a dimension. Refused: a range that is reversed or passes either end, even
 * an empty one; a dimension that the slice lacks; rows after mps_runs. */
MPS_INLINE mps_slice mps_dim(mps_slice s, int dim, ptrdiff_t lo, ptrdiff_t hi)
{
    if (dim < 0 || dim >= (s.element_size ? s.dims : MPS_MAX_DIMS)) {
        mps_note_flaw_(&s, MPS_NO_SUCH_DIM_, dim, lo, hi);
    } else if (dim == 0 && (s.flags & MPS_HAS_RUNS_)) {
        mps_note_flaw_(&s, MPS_ROWS_AFTER_RUNS_, dim, lo, hi);
    } else if (lo < 0 || hi < lo || hi > s.length[dim]) {
        mps_note_flaw_(&s, MPS_BAD_RANGE_, dim, lo, hi);
    } else if (s.flaw == MPS_SOUND_ || dim != s.flaw_dim) { /* a refusal draws the others too */
        s.start[dim] += lo;
        s.length[dim] = hi - lo;
    }
    return s;
}

/* Dimension 0, of a 1D array too. */
MPS_INLINE mps_slice mps_rows(mps_slice s, ptrdiff_t lo, ptrdiff_t hi)
{
    return mps_dim(s, 0, lo, hi);
}

/* Dimension 1. */
MPS_INLINE mps_slice mps_cols(mps_slice s, ptrdiff_t lo, ptrdiff_t hi)
{
    return mps_dim(s, 1, lo, hi);
}

/* Dimensions 0 and 1. */
MPS_INLINE mps_slice mps_block(mps_slice s, ptrdiff_t row_lo, ptrdiff_t row_hi, ptrdiff_t col_lo,
                               ptrdiff_t col_hi)
{
    return mps_dim(mps_dim(s, 0, row_lo, row_hi), 1, col_lo, col_hi);
}

/* Private: what shows that a list has changed. */
MPS_API uint64_t mps_fingerprint_(const mps_range *runs, size_t n);

/* Private: a list that can never change may be sealed. Calls then know it by a serial that no other
 * list has had, and need not read it again. */
typedef struct {
    uint64_t fingerprint;
    ptrdiff_t serial;
} mps_seal_;

MPS_API mps_seal_ mps_seal_runs_(const mps_range *runs, size_t n);

/* Private: mps_runs, with the list's seal or one of zeros. */
MPS_INLINE mps_slice mps_select_runs_(mps_slice s, const mps_range *rows, size_t n, mps_seal_ seal)
{
    s = mps_rows(s, 0, s.length[0]); /* notes a missing dimension, or runs of runs */
    if (s.flaw == MPS_SOUND_) {
        s.flags |= MPS_HAS_RUNS_;
        s.runs = rows;
        s.run_count = n;
        s.runs_fingerprint = seal.serial ? seal.fingerprint : mps_fingerprint_(rows, n);
        s.asked.lo = seal.serial;
    }
    return s;
}

/* Selects `n` row ranges, in this order. The list is borrowed until the posting call returns, and
 * refused if it has changed by then. Runs may overlap in a send, but not in a receive. */
MPS_INLINE mps_slice mps_runs(mps_slice s, const mps_range *rows, size_t n)
{
    mps_seal_ none = {0, 0};
    return mps_select_runs_(s, rows, n, none);
}

/* Share `index` of `n` things cut into `parts`; the first n % parts shares get one more. A share
 * that does not exist is [-1, -1), which every slice refuses. */
MPS_API mps_range mps_share(ptrdiff_t n, int parts, int index);

/* The number of elements selected; 0 if the selection is bad. */
MPS_API size_t mps_count(mps_slice s);

#endif

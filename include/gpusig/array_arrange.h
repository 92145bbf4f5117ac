/* Joining, padding, indexing and sorting arrays, as in NumPy. Each result is a new array. */
#ifndef GPUSIG_ARRAY_ARRANGE_H
#define GPUSIG_ARRAY_ARRANGE_H

#include <gpusig/array.h>
#include <gpusig/pad.h>

GSIG_BEGIN_DECLS

/* The arrays must all have the same type. */
GSIG_API gsig_status gsig_concatenate(gsig_array *const *arrays, int count, int axis, gsig_array **result);
GSIG_API gsig_status gsig_stack(gsig_array *const *arrays, int count, int axis, gsig_array **result);

/* numpy.pad along one axis. Any mode but GSIG_PAD_NONE; GSIG_PAD_ODD adds fewer elements than the axis has. */
GSIG_API gsig_status gsig_array_pad(const gsig_array *x, int axis, int64_t before, int64_t after, gsig_pad mode,
                                    gsig_array **result);
GSIG_API gsig_status gsig_array_pad_constant(const gsig_array *x, int axis, int64_t before, int64_t after,
                                             gsig_operand value, gsig_array **result);

/* How gsig_take() treats an index outside the axis. */
typedef enum gsig_take_mode {
    /* A negative index counts from the end; out of range is an error. The check waits for the context. */
    GSIG_TAKE_RAISE,
    GSIG_TAKE_WRAP,
    GSIG_TAKE_CLIP,
} gsig_take_mode;

/* `indices` are integers, of any shape. gsig_take() and the sorts accept GSIG_ALL_AXES. */
GSIG_API gsig_status gsig_take(const gsig_array *x, const gsig_array *indices, int axis, gsig_take_mode mode,
                               gsig_array **result);

/* Stable ascending sorts of real types, with NaN last. In the result, the sorted axis is contiguous in memory. */
GSIG_API gsig_status gsig_sort(const gsig_array *x, int axis, gsig_array **result);
GSIG_API gsig_status gsig_argsort(const gsig_array *x, int axis, gsig_array **result);

GSIG_END_DECLS

#endif

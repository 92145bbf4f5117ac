/* Whether two strided regions of memory share a byte. */
#ifndef CORE_EXTENT_H
#define CORE_EXTENT_H

#include "core/common.h"

/* `rows` runs of `size` bytes, `pitch` apart. */
typedef struct extent {
    uintptr_t at;
    size_t size, pitch;
    int rows;
} extent;

static inline bool extents_overlap(extent a, extent b)
{
    while (a.rows && b.rows) {
        extent *lower = a.at < b.at ? &a : &b;
        const uintptr_t distance = MAX(a.at, b.at) - lower->at;
        if (distance < lower->size)
            return true;
        const size_t passed =
            lower->rows > 1 ? MIN((distance - lower->size) / lower->pitch + 1, (size_t)lower->rows) : 1;
        lower->at += passed * lower->pitch;
        lower->rows -= (int)passed;
    }
    return false;
}

#endif

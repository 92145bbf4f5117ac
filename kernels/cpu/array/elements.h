/* Runs of array elements, converted to and from the types that the CPU computes in. */
#ifndef KERNELS_CPU_ARRAY_ELEMENTS_H
#define KERNELS_CPU_ARRAY_ELEMENTS_H

#include "kernels/array/elements.h"
#include "kernels/cpu/vector.h"

#define RUN 256 /* elements at a time, which stay in the first-level cache */

/* `count` elements, from element `first` of `data` on. */
typedef struct element_run {
    void *data;
    gsig_dtype dtype;
    int64_t first, stride;
    int count;
} element_run;

void load_integers(int64_t *to, element_run from); /* `from` has an integer type */
void load_reals(double *to, element_run from);     /* `from` has a real type */
void load_complex(complex_double *to, element_run from);

void store_integers(element_run to, const int64_t *from);
void store_reals(element_run to, const double *from);
void store_complex(element_run to, const complex_double *from);

KERNEL_INLINE int run_length(int64_t left)
{
    return left < RUN ? (int)left : RUN;
}

#endif

#include "kernels/cpu/array/elements.h"

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-signed-char-misuse, cert-str34-c) */

/* Does `statement` for each `i` and `*element` of a run, with a copy of the loop for adjacent elements. */
#define EACH_ELEMENT(type, run, statement)                                                                             \
    {                                                                                                                  \
        type *element = (type *)(run).data + (run).first;                                                              \
        for (int i = 0; (run).stride == 1 && i < (run).count; i++, element++)                                          \
            statement;                                                                                                 \
        for (int i = 0; (run).stride != 1 && i < (run).count; i++, element += (run).stride)                            \
            statement;                                                                                                 \
        return;                                                                                                        \
    }

#define LOAD(dtype, type)                                                                                              \
    case dtype:                                                                                                        \
        EACH_ELEMENT(type, from, to[i] = (__typeof__(*to))*element)
#define STORE(dtype, type)                                                                                             \
    case dtype:                                                                                                        \
        EACH_ELEMENT(type, to, *element = (type)from[i])
#define STORE_TRUNCATED(dtype, type)                                                                                   \
    case dtype:                                                                                                        \
        EACH_ELEMENT(type, to, *element = (type)truncated(from[i]))

/* One part of each complex element. */
static element_run part_of(element_run run, int part)
{
    return (element_run){ run.data, dtype_real(run.dtype), 2 * run.first + part, 2 * run.stride, run.count };
}

CPU_DISPATCH void load_integers(int64_t *to, element_run from)
{
    switch (from.dtype) {
        INTEGER_ELEMENTS(LOAD)
    default:
        EACH_ELEMENT(uint8_t, from, to[i] = *element != 0)
    }
}

CPU_DISPATCH void load_reals(double *to, element_run from)
{
    switch (from.dtype) {
        INTEGER_ELEMENTS(LOAD)
        FLOAT_ELEMENTS(LOAD)
    default:
        EACH_ELEMENT(uint8_t, from, to[i] = *element != 0)
    }
}

CPU_DISPATCH void load_complex(complex_double *to, element_run from)
{
    if (from.dtype == GSIG_COMPLEX128)
        EACH_ELEMENT(complex_double, from, to[i] = *element)
    double re[RUN], im[RUN] = { 0 };
    load_reals(re, from.dtype == GSIG_COMPLEX64 ? part_of(from, 0) : from);
    if (from.dtype == GSIG_COMPLEX64)
        load_reals(im, part_of(from, 1));
    for (int i = 0; i < from.count; i++)
        to[i] = (complex_double){ re[i], im[i] };
}

static void clear_imaginary(element_run to)
{
    to = part_of(to, 1);
    if (to.dtype == GSIG_FLOAT32)
        EACH_ELEMENT(float, to, *element = 0)
    EACH_ELEMENT(double, to, *element = 0)
}

CPU_DISPATCH void store_integers(element_run to, const int64_t *from)
{
    if (dtype_is_complex(to.dtype)) {
        clear_imaginary(to);
        to = part_of(to, 0);
    }
    switch (to.dtype) {
        INTEGER_ELEMENTS(STORE)
        FLOAT_ELEMENTS(STORE)
    default:
        EACH_ELEMENT(uint8_t, to, *element = from[i] != 0)
    }
}

CPU_DISPATCH void store_reals(element_run to, const double *from)
{
    if (dtype_is_complex(to.dtype)) {
        clear_imaginary(to);
        to = part_of(to, 0);
    }
    switch (to.dtype) {
        INTEGER_ELEMENTS(STORE_TRUNCATED)
        FLOAT_ELEMENTS(STORE)
    default:
        EACH_ELEMENT(uint8_t, to, *element = from[i] != 0)
    }
}

CPU_DISPATCH void store_complex(element_run to, const complex_double *from)
{
    if (to.dtype == GSIG_COMPLEX128)
        EACH_ELEMENT(complex_double, to, *element = from[i])
    if (to.dtype == GSIG_BOOL)
        EACH_ELEMENT(uint8_t, to, *element = from[i].re != 0 || from[i].im != 0)
    double part[RUN];
    for (int p = 0; p < dtype_parts(to.dtype); p++) {
        for (int i = 0; i < to.count; i++)
            part[i] = p ? from[i].im : from[i].re;
        store_reals(to.dtype == GSIG_COMPLEX64 ? part_of(to, p) : to, part);
    }
}

/* NOLINTEND(bugprone-macro-parentheses, bugprone-signed-char-misuse, cert-str34-c) */

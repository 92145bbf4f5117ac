/* <complex.h>, with CMPLX() on every compiler. */
#ifndef CORE_COMPLEX_H
#define CORE_COMPLEX_H

#include <complex.h>

#ifndef CMPLX /* glibc hides it from Clang */
#define CMPLX(re, im) __builtin_complex((double)(re), (double)(im))
#endif

#endif

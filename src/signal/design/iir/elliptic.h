/* Jacobi's elliptic functions. Arguments are in units of the quarter period K. */
#ifndef SIGNAL_DESIGN_IIR_ELLIPTIC_H
#define SIGNAL_DESIGN_IIR_ELLIPTIC_H

#include <complex.h>

/* Near 1, a modulus is known only through its complement, sqrt(1 - k^2). */
typedef struct elliptic_modulus {
    double k, complement;
} elliptic_modulus;

elliptic_modulus elliptic_modulus_of(double k);

/* K' / K, and its inverse function. */
double elliptic_period_ratio(elliptic_modulus m);
elliptic_modulus elliptic_modulus_for_ratio(double ratio);

double complex elliptic_cd(double complex u, elliptic_modulus m);

/* The v for which sn(i v) = i y. */
double elliptic_inverse_sn_imaginary(double y, elliptic_modulus m);

#endif

/* Landen's transformation drives a modulus to 0, where the elliptic functions are the circular ones. */
#include "signal/design/iir/elliptic.h"

#include <math.h>

#define LANDEN_STEPS 20 /* enough to take a complement of 1e-308 to a modulus of 0 */
#define NOME_TERMS   8  /* enough to reach 1e-20 with a nome of exp(-pi) */

elliptic_modulus elliptic_modulus_of(double k)
{
    return (elliptic_modulus){ k, sqrt((1 - k) * (1 + k)) };
}

static elliptic_modulus complement_of(elliptic_modulus m)
{
    return (elliptic_modulus){ m.complement, m.k };
}

static elliptic_modulus descend(elliptic_modulus m)
{
    const double root = m.k / (1 + m.complement), complement = 2 * sqrt(m.complement) / (1 + m.complement);
    /* Squaring doubles a relative error, so a large modulus comes from its complement. */
    return (elliptic_modulus){ m.complement < 0.5 ? (1 - m.complement) / (1 + m.complement) : root * root, complement };
}

static double quarter_period(elliptic_modulus m)
{
    double period = M_PI / 2;
    for (int i = 0; i < LANDEN_STEPS; i++) {
        m = descend(m);
        period *= 1 + m.k;
    }
    return period;
}

double elliptic_period_ratio(elliptic_modulus m)
{
    return quarter_period(complement_of(m)) / quarter_period(m);
}

elliptic_modulus elliptic_modulus_for_ratio(double ratio)
{
    /* The product converges fast for the smaller of the modulus and its complement. */
    const double root_nome = exp(-M_PI / 2 * fmax(ratio, 1 / ratio)), nome = root_nome * root_nome;
    double product = 1;
    for (int i = 1; i <= NOME_TERMS; i++)
        product *= (1 + pow(nome, 2 * i)) / (1 + pow(nome, 2 * i - 1));
    const elliptic_modulus smaller = elliptic_modulus_of(4 * root_nome * pow(product, 4));
    return ratio >= 1 ? smaller : complement_of(smaller);
}

double complex elliptic_cd(double complex u, elliptic_modulus m)
{
    double moduli[LANDEN_STEPS];
    for (int i = 0; i < LANDEN_STEPS; i++) {
        m = descend(m);
        moduli[i] = m.k;
    }
    double complex w = csin((1 - u) * (M_PI / 2));
    for (int i = LANDEN_STEPS - 1; i >= 0; i--)
        w = (1 + moduli[i]) * w / (1 + moduli[i] * w * w);
    return w;
}

double elliptic_inverse_sn_imaginary(double y, elliptic_modulus m)
{
    for (int i = 0; i < LANDEN_STEPS; i++) {
        const double root = hypot(1, m.k * y);
        m = descend(m);
        y *= 2 / ((1 + m.k) * (1 + root));
    }
    return asinh(y) / (M_PI / 2);
}

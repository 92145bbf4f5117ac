#include "signal/spectral/unwrap.h"
#include "signal/op/compose.h"

#include <math.h>

gsig_status unwrap(gsig_array *phase)
{
    const int64_t steps = array_length(phase) - 1;
    gsig_array *earlier, *later, *turns;
    TRY(gsig_array_slice(phase, -1, 0, steps, 1, &earlier));
    TRY(gsig_array_slice(phase, -1, 1, steps, 1, &later));
    TRY(gsig_subtract(gsig_of(later), gsig_of(earlier), NULL, &turns));
    TRY(gsig_multiply(gsig_of(turns), gsig_float(0.5 / M_PI), turns, NULL));
    TRY(gsig_rint(turns, turns, NULL));
    TRY(gsig_cumsum(turns, -1, &turns));
    TRY(gsig_multiply(gsig_of(turns), gsig_float(2 * M_PI), turns, NULL));
    return gsig_subtract(gsig_of(later), gsig_of(turns), later, NULL);
}

/* Choosing the radices of a transform in shared memory. */
#include "kernels/cuda/spectral/mixed_fft.cuh"

namespace
{

#define AS_ITEM(R) R,
constexpr int RADICES[] = { MIXED_RADICES(AS_ITEM) };

/* Radices, the largest first. */
struct factors {
    int count;
    int radix[MIXED_MAX_PASSES];

    /* The number of passes matters most, as each goes through shared memory. Next comes a large first radix, which
     * spreads the fixed costs of a thread over more points; and last, that the others are alike. */
    int cost() const
    {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum += i ? 1000 + radix[i] : 1000 - 10 * radix[i];
        return sum;
    }
};

void search(int points, factors chosen, factors *best)
{
    if (points == 1 && (!best->count || chosen.cost() < best->cost()))
        *best = chosen;
    if (chosen.count == (best->count ? best->count : MIXED_MAX_PASSES - 1))
        return;
    const int largest = chosen.count ? chosen.radix[chosen.count - 1] : points;
    chosen.count++;
    for (const int radix : RADICES) {
        if (radix > largest || points % radix)
            continue;
        chosen.radix[chosen.count - 1] = radix;
        search(points / radix, chosen, best);
    }
}

} // namespace

mixed_plan mixed_plan_for(int64_t points, bool staged)
{
    factors best = {};
    if (points <= MIXED_MAX_POINTS)
        search(int(points), {}, &best);
    if (!best.count)
        return {};
    if (staged) {
        std::copy_backward(best.radix, best.radix + best.count, best.radix + best.count + 1);
        best.radix[0] = 1;
        best.count++;
    }

    mixed_plan plan = { int(points), best.count, divider(best.radix[0]), divider(int(points) / best.radix[0]) };
    plan.pitch = plan.columns.value | 1;
    for (int i = 0, done = 1; i < best.count; done *= best.radix[i++]) {
        const int radix = best.radix[i];
        plan.pass[i] = { radix, plan.points / radix, divider(plan.points / (done * radix)), done, plan.twiddles };
        plan.twiddles += i ? twiddle_count(radix) * done : 0;
    }
    return plan;
}

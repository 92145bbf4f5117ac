/* Choosing a tiled transform's length, stages, radices and tiles. Costs are counted in passes through shared memory. */
#include "kernels/cuda/fourier/plan.cuh"

#include <cmath>

namespace tiled
{
namespace
{

constexpr int64_t MAX_POINTS = 1 << 29;
constexpr int BANKS = 16;            /* in points of single precision */
constexpr int TILE_BYTES = 32 << 10; /* so that four blocks share a multiprocessor */
constexpr int THREAD_POINTS = 16;    /* of a tile */
constexpr int LEAST_WIDTH = 3;       /* threads to a lane, so that their accesses fill sectors */
constexpr int HALO_SHARE = 8;        /* lanes for each that is repeated, if they fit */
constexpr int SIDE_BYTES = 64;       /* that the lanes of a tile should span, where they lie side by side */
constexpr int MAX_PRIME = 509;       /* that can be a radix */
constexpr int MAX_COLUMN = 2048;     /* points of a stage whose lanes lie side by side */
constexpr float SWEEP_COST = 2, PRIME_COST = 0.1F, NEVER = 1e9;

/* The distinct prime factors of a length, in rising order. */
struct primes {
    int count = 0, factor[9];
    bool are_small; /* at most MAX_PRIME; if not, some are missing */

    explicit primes(int length)
    {
        for (int p = 2; p <= MAX_PRIME && length > 1; p += 1 + p % 2) {
            if (length % p == 0)
                factor[count++] = p;
            while (length % p == 0)
                length /= p;
        }
        are_small = length == 1;
    }

    /* Of a divisor of the length: the largest prime above MAX_RADIX, or else the largest radix. */
    int first_radix(int points) const
    {
        for (int i = count - 1; i >= 0 && factor[i] > MAX_RADIX; i--)
            if (points % factor[i] == 0)
                return factor[i];
        int radix = MAX_RADIX;
        while (points % radix)
            radix--;
        return radix;
    }

    int count_passes(int points) const { return points > 1 ? 1 + count_passes(points / first_radix(points)) : 0; }

    /* Of those that take no more passes, the radix that leaves the later ones most alike. A tiny radix costs nearly as
     * much as a large one, and has fewer points to show for it. */
    int later_radix(int points) const
    {
        const int passes = count_passes(points);
        int best = first_radix(points);
        for (int radix = best - 1; best <= MAX_RADIX && std::pow(radix, passes) >= points; radix--)
            best = points % radix == 0 && count_passes(points / radix) < passes ? radix : best;
        return best;
    }
};

int generator_of(int prime)
{
    for (int candidate = 2;; candidate++) {
        int order = 1;
        for (int power = candidate; power != 1; power = power * candidate % prime)
            order++;
        if (order == prime - 1)
            return candidate;
    }
}

struct split {
    float cost; /* for each point */
    int stages, points[MAX_STAGES];
};

/* Looks for the cheapest stages. */
struct splitter {
    tiled::primes primes;
    size_t point_size, shared;
    bool convolves;

    /* A large tile leaves too few blocks on a multiprocessor for some to compute while others wait for memory. */
    float cost(int points, bool side_by_side) const
    {
        if ((size_t(points) + MAX_PRIME + 2 * BANKS) * point_size > shared || (side_by_side && points > MAX_COLUMN))
            return NEVER;
        const float bytes = float(points) * float(side_by_side ? SIDE_BYTES : point_size);
        float sum = SWEEP_COST + std::max(bytes / TILE_BYTES - 1, 0.0F) / 2;
        sum += side_by_side ? 1e-4F * float(points) : 0; /* of equals, the most even split */
        for (int passes = 0, radix; points > 1; points /= radix) {
            radix = primes.first_radix(points);
            if (++passes > MAX_PASSES || (convolves && radix > MAX_RADIX))
                return NEVER;
            sum += radix > MAX_RADIX ? 0.3F + PRIME_COST * float(radix) : 1;
        }
        return sum;
    }

    /* Calls `body` with each multiple of `found` that divides found * rest and is short enough for a column. */
    template <class Body>
    void each_column(int found, int rest, int prime, Body body) const
    {
        if (prime == primes.count)
            return body(found);
        for (const int factor = primes.factor[prime]; found <= MAX_COLUMN; found *= factor, rest /= factor) {
            each_column(found, rest, prime + 1, body);
            if (rest % factor)
                break;
        }
    }

    /* Without a convolution, the last of several stages writes its lanes side by side. */
    split best(int points, int stages, bool alone = true) const
    {
        split chosen = { cost(points, !alone && !convolves), 1, { points } };
        if (stages == 1 || points * point_size <= TILE_BYTES)
            return chosen;
        each_column(1, points, 0, [&](int column) {
            if (column < THREAD_POINTS || column == points)
                return;
            const split rest = best(points / column, stages - 1, false);
            if (const float sum = cost(column, true) + rest.cost; sum < chosen.cost)
                chosen = { sum, rest.stages + 1, { column, rest.points[0], rest.points[1] } };
        });
        return chosen;
    }
};

/* The cheapest length for a convolution, among those with at most two radices other than the largest. */
int padded_length(int64_t least)
{
    int64_t best = 0;
    float best_cost = 0;
    for (int a = 1; a <= MAX_RADIX; a++) {
        for (int b = 1; b <= a; b++) {
            int64_t length = a * b;
            int passes = (a > 1) + (b > 1);
            for (; length < least; length *= MAX_RADIX)
                passes++;
            const float odd = 0.02F * float(a / (a & -a) + b / (b & -b)); /* odd radices take more arithmetic */
            const float cost = float(length) * (float(passes) + SWEEP_COST + odd);
            if (!best || cost < best_cost)
                best = length, best_cost = cost;
        }
    }
    return int(best);
}

/* Reserves room in the tables. */
int64_t reserve(plan *p, int64_t points)
{
    constexpr int UNIT = 32; /* keeps each table aligned */
    const int64_t place = p->tables;
    p->tables += blocks_for(points, UNIT) * UNIT;
    return place;
}

stage stage_for(plan *p, const primes &factors, int points, int inner, int point_size)
{
    const int rows = factors.first_radix(points), columns = points / rows;
    stage s = { points, factors.count_passes(points),   rows, columns % 2 ? 0 : UINT32_MAX / columns + 1, columns | 1,
                inner,  int(reserve(p, points / 4 + 1)) };
    for (int i = 0, done = 1; i < s.passes; done *= s.pass[i++].radix) {
        const int radix = i ? factors.later_radix(points / done) : rows, stride = points / (done * radix);
        const int own_rows = i ? rows : 1, step = (i ? stride : s.pitch) * point_size;
        const auto pass_with = [&](int variety, int by_row, int by_column, int by_group) {
            const int twiddles = int(reserve(p, twiddle_count(radix) * variety));
            return pass{ radix,
                         points / radix,
                         divider(own_rows),
                         divider(stride),
                         step,
                         -step,
                         stride * (radix - 1),
                         twiddles,
                         variety,
                         by_row,
                         by_column,
                         by_group };
        };
        s.pass[i] = pass_with(done, 1, 0, own_rows);
        s.pass[2 * s.passes - 1 - i] = pass_with(stride, 0, 1, -stride);
        if (radix > MAX_RADIX) {
            s.pass[i].roots = int(reserve(p, 2 * prime_entries(radix)));
            s.pass[i].generator = generator_of(radix);
            s.pass[i].shares = divider(int(blocks_for(radix / 2, PRIME_PAIRS)));
        }
    }
    return s;
}

/* One way to do a transform: a plan that lacks its stages and tables. */
struct method {
    tiled::plan plan;
    tiled::split split;
    float cost;
};

method method_for(const tiled_shape &shape, bool folded, bool padded, const kernel_queue *queue)
{
    const bool analytic = shape.kind == TILED_ANALYTIC, forward = shape.kind == TILED_FORWARD;
    plan p = {};
    p.period = p.inputs = p.outputs = int(folded ? shape.size / 2 : shape.size);
    if (!folded)
        (shape.kind == TILED_INVERSE ? p.inputs : p.outputs) = int(analytic ? (shape.size + 1) / 2 : shape.bins);
    p.points = padded ? padded_length(std::max(int64_t(p.inputs) + p.outputs - 1, int64_t(2))) : p.period;
    p.convolves = padded || analytic;

    /* A bin is unfolded from two points, which only a single stage holds together. Several stages are better paired,
     * but a convolution cannot be, and takes one more kernel to unfold. */
    const splitter search = { primes(p.points), point_size(shape), queue->shared, p.convolves };
    const bool deep = p.convolves && p.points * point_size(shape) > size_t(MAX_COLUMN / 4) * TILE_BYTES;
    const bool possible = search.primes.are_small && (p.points > 1 || !p.convolves);
    const split found = possible ? search.best(p.points, folded && forward && !padded ? 1
                                                         : deep                       ? MAX_STAGES
                                                                                      : 2)
                                 : split{ NEVER };
    const bool paired = forward && !dtype_is_complex(shape.dtype) && found.stages > 1 && !padded;
    p.packing = folded ? packing::FOLDED : paired ? packing::PAIRED : packing::NONE;
    const float cost = p.convolves ? 2 * found.cost - SWEEP_COST / 2 : paired ? found.cost / 2 : found.cost;
    const float unfolding = folded && forward && found.stages > 1 ? SWEEP_COST * float(p.period) : 0;
    return { p, found, found.cost < NEVER ? cost * float(p.points) + unfolding : INFINITY };
}

} // namespace

plan plan_for(const tiled_shape &shape, const kernel_queue *queue)
{
    if (shape.size > MAX_POINTS)
        return {};
    const bool folds = !dtype_is_complex(shape.dtype) && shape.size % 2 == 0;
    method best = { {}, {}, INFINITY };
    for (const bool padded : { false, true }) {
        for (const bool folded : { true, false }) {
            const bool allowed = folded ? folds : !folds || shape.kind == TILED_FORWARD;
            if (const method own = allowed ? method_for(shape, folded, padded, queue) : best; own.cost < best.cost)
                best = own;
        }
    }

    plan &p = best.plan;
    p.stages = best.split.stages;
    if (!p.stages)
        return p;
    const primes factors(p.points);
    for (int i = 0, inner = p.points; i < p.stages; i++)
        p.stage[i] =
            stage_for(&p, factors, best.split.points[i], inner /= best.split.points[i], int(point_size(shape)));
    if (shape.kind != TILED_ANALYTIC) {
        p.chirp = p.convolves ? reserve(&p, p.points) : 0;
        p.turns = p.packing == packing::FOLDED ? reserve(&p, p.period) : 0;
    }
    p.order = p.convolves ? reserve(&p, p.stage[p.stages - 1].points / 4 + 1) : 0;
    p.spectrum = p.convolves ? reserve(&p, p.points) : 0;
    return p;
}

tile tile_for(const stage &stage, const tile_demand &demand, size_t point_size, const kernel_queue *queue)
{
    const int most_points = TILE_BYTES * 5 / 4 / int(point_size), most_threads = max_threads(point_size);
    const int most_lanes = demand.are_columns ? EACH_THREADS : EACH_THREADS / 2;
    const int roomy =
        std::min(2 * most_points / stage.points, most_lanes); /* lanes that leave room for a second block */
    int side = int(std::min<int64_t>(demand.adjacent, SIDE_BYTES / point_size));
    while (side > std::max(roomy, demand.are_columns ? int(SIDE_BYTES / 2 / point_size) : 1))
        side /= 2;

    int lanes = 1;
    while ((2 * lanes <= most_lanes && 2 * lanes * stage.points <= most_points) || lanes < side ||
           (2 * lanes <= roomy && lanes < HALO_SHARE * demand.halo))
        lanes *= 2;
    const int64_t least_width =
        demand.are_columns ? 1 : std::min<int64_t>(blocks_for(stage.points, THREAD_POINTS / 2), LEAST_WIDTH);
    for (;; lanes /= 2) {
        /* Adjacent threads take adjacent lanes and then adjacent rows, which an odd multiple of `unit` keeps in
         * different banks. */
        const int unit = std::max(BANKS / lanes, 1), round = std::max(WARP, lanes);
        const int64_t wanted = std::max(blocks_for(stage.points, THREAD_POINTS), least_width) * lanes;
        const int threads = int(blocks_for(blocks_for(wanted, blocks_for(wanted, most_threads)), round)) * round;
        const tile t = { __builtin_ctz(lanes), divider(threads / lanes),
                         (int(blocks_for(stage.span(), unit)) | (lanes > 1)) * unit };
        if (lanes == 1 || t.size(point_size) <= queue->shared)
            return t;
    }
}

} // namespace tiled

/* A sweep is one launch: each block loads a tile of a stage, transforms it and stores it. */
#ifndef KERNELS_CUDA_FOURIER_SWEEP_CUH
#define KERNELS_CUDA_FOURIER_SWEEP_CUH

#include "kernels/cuda/fourier/synthesis.cuh"

namespace tiled
{

/* Points that a thread loads or stores at once. Each choice at run time is made once for all of them. */
constexpr int BATCH = 8;

enum class source {
    SCRATCH,
    SAMPLES,     /* or bins, for an inverse */
    FOLDED_BINS, /* half of a spectrum, for an inverse of an even size */
};

enum class sink {
    SCRATCH,
    PAIRED_SCRATCH,
    PARTS, /* a complex number, or two real samples */
    REAL,
    POWER,
    MAGNITUDE,
    ANALYTIC,
    SYNTHESIS,
};

struct sweep {
    tiled::stage stage; /* with just the passes that are to be done */
    tiled::tile tile;
    tiled::source source;
    tiled::sink sink;
    int loading_log2, storing_log2; /* adjacent threads take this many lanes, and then adjacent points */
    const void *tables;
    const uint16_t *places; /* of a lane's results */
    long_divider row_lanes;
    unsigned all_lanes;

    /* Points are turned as they are loaded from the scratch, by roots of unity of the order `circle`. */
    void *scratch;
    int64_t scratch_pitch;
    long_divider inner;
    long_divider earlier; /* the points of the stage before, on the way down */
    int circle;
    int kept; /* results of a lane that are stored in the scratch */
    bool rising;

    /* For the first and the last sweep. */
    row_view in, out;
    row_range rows;
    gsig_dtype dtype;
    tiled::packing packing;
    const void *chirp, *turns;
    int size, length;
    int outputs, bins;
    long_divider out_step; /* from one result of a lane to the next */
    bool conjugates;       /* the points as they are loaded */
    bool halves;           /* bin 0 as it is loaded, and makes it real */
    bool has_edges;        /* the first and the middle bin are real */
    bool mirrors, unfolds; /* the results are bins of a PAIRED transform, or of a FOLDED one */
    bool decibels;
    int detrend;
    const void *window;
    const tiled_trend *trends;
    constant gains[2]; /* on the parts of a result, which conjugates an inverse's */
    constant edge_gain;
    tiled::synthesis synthesis;

    /* For a synthesis, a tile starts with the last `halo` lanes of the tile before. */
    __device__ unsigned first_lane() const { return blockIdx.x * unsigned((1 << tile.lanes_log2) - synthesis.halo); }
};

/* A thread's part of one lane: points first, first + step and so on. */
template <class V>
struct lane {
    V *points;
    unsigned row; /* counted from the sweep's first */
    int index;    /* among the row's lanes */
    int first, step;
};

/* Calls `body` with this thread's lane, if the sweep has that lane. */
template <class V, class Body>
__device__ __forceinline__ void with_lane(const sweep &s, int abreast_log2, V *shared, Body body)
{
    const int width = s.tile.width.value, rest = threadIdx.x >> abreast_log2, group = s.tile.width.quotient(rest);
    const int own = group << abreast_log2 | (threadIdx.x - (rest << abreast_log2));
    const unsigned id = s.first_lane() + own, row = s.row_lanes.quotient(id);
    if (id < s.all_lanes)
        body(lane<V>{ shared + own * s.tile.pitch, row, int(id - row * s.row_lanes.value), rest - group * width,
                      width });
}

/* Butterfly `task` of a pass. Adjacent tasks are in adjacent lanes. */
template <class V>
struct butterfly_place {
    unsigned owner; /* its lane, counted from the sweep's first */
    int index;      /* among the lane's butterflies */
    int twiddles;   /* in the tables */
    int step;
    char *first;

    __device__ butterfly_place(const pass &p, const sweep &s, V *shared, int task)
        : index(task >> s.tile.lanes_log2), step(p.step)
    {
        const int own = task - (index << s.tile.lanes_log2);
        const int column = p.rows.quotient(index), row = index - column * p.rows.value,
                  group = p.stride.quotient(column);
        owner = s.first_lane() + own;
        twiddles = p.twiddles + row * p.by_row + column * p.by_column + group * p.by_group;
        first = reinterpret_cast<char *>(shared +
                                         (own * s.tile.pitch + row * s.stage.pitch + column + group * p.group_gap));
    }

    __device__ V &operator[](int r) const { return *reinterpret_cast<V *>(first + r * step); }
};

/* The lane's first point in the scratch. */
template <class V>
__device__ inline V *scratch_of(const sweep &s, const lane<V> &l, int outer, int column)
{
    return static_cast<V *>(s.scratch) + (l.row * s.scratch_pitch + (outer * s.stage.points * s.stage.inner + column));
}

int launch_sweep(const sweep &s, size_t point_size, kernel_queue *queue);

/* Stores the bins of a FOLDED transform whose last sweep, of several, has left its results in the scratch. */
int launch_unfolding(const sweep &s, int64_t rows, size_t point_size, kernel_queue *queue);

} // namespace tiled

#endif

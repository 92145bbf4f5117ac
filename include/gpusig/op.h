/* Streaming operators and their descriptors. */
#ifndef GPUSIG_OP_H
#define GPUSIG_OP_H

#include <gpusig/context.h>
#include <gpusig/format.h>

GSIG_BEGIN_DECLS

typedef enum gsig_option_type {
    GSIG_OPTION_INT,
    GSIG_OPTION_REAL,
    GSIG_OPTION_HZ,   /* a real number with an optional suffix k, M or G */
    GSIG_OPTION_BOOL, /* true or false */
    GSIG_OPTION_CHOICE,
    GSIG_OPTION_TEXT,
} gsig_option_type;

typedef struct gsig_option_info {
    const char *name;
    const char *help;
    gsig_option_type type;
    bool allows_auto;           /* accepts "auto" as well as a number in range */
    double min, max;            /* the range of a number */
    const char *const *choices; /* ended by NULL */
    bool required;              /* the option has no default */
} gsig_option_info;

typedef struct gsig_op_info {
    const char *name;
    const char *summary;
    gsig_media input, output;
    const char *plugin; /* the absolute path of the plugin that registered it, or NULL */
    bool needs_gpu;     /* it has no code for the CPU */
} gsig_op_info;

/* What can be known of an operator before there is a format to plan it for. */
typedef enum gsig_op_trait {
    GSIG_OP_NEEDS_RATE = 1 << 0,       /* its result depends on the true sample rate, so a default rate will not do */
    GSIG_OP_CHANGES_UNIT = 1 << 1,     /* its result is not in the input's unit, nor a derivative of that by time */
    GSIG_OP_DEMODULATES = 1 << 2,      /* it takes I/Q samples, and its result has other frequencies than they had */
    GSIG_OP_CHANGES_RATE = 1 << 3,     /* this and the following: for some input, it changes the format so */
    GSIG_OP_CHANGES_CHANNELS = 1 << 4, /* their number */
    GSIG_OP_CHANGES_SIZE = 1 << 5,     /* an image's width, height or pixel aspect */
    GSIG_OP_CHANGES_COLOURS = 1 << 6,  /* the pixel format, range, matrix or chroma siting */
    GSIG_OP_CHANGES_SCAN = 1 << 7,     /* the interlacing or the order of the fields */
    GSIG_OP_MIXES_CHANNELS = 1 << 8,   /* a channel of its output may depend on several of its input */
} gsig_op_trait;

/* Look up an operator by index, in order of name, or by name. NULL past the last index; NULL and an error message for
 * an unknown name. */
GSIG_API const gsig_op_info *gsig_op_info_at(int index);
GSIG_API const gsig_op_info *gsig_op_info_find(const char *name);

/* An operator's options, in the order in which a chain takes values with no key; NULL past the last. */
GSIG_API const gsig_option_info *gsig_op_option_at(const gsig_op_info *info, int index);

/* Writes the default of the option at `index`, as text that gsig_op_create() accepts. */
GSIG_API void gsig_op_option_default(const gsig_op_info *info, int index, char *text, size_t size);

/* Reads a frequency such as "50", "44.1k" or "2.4MHz", in any locale. */
GSIG_API gsig_status gsig_parse_hz(const char *text, double *hz);

/* An operator keeps its state between blocks: whatever the block sizes, the output has the same length and, to
 * rounding, the same values. Use an operator only on its context's thread.
 *
 * Every function that creates an operator accepts a NULL context. The operator is then validated and answers the
 * queries below without a device, and can run once gsig_op_start() has given it a context. On failure *op is NULL. */
typedef struct gsig_op gsig_op;

typedef struct gsig_setting {
    const char *key, *value;
} gsig_setting;

/* Creates an operator by name, with options as text. */
GSIG_API gsig_status gsig_op_create(gsig_context *ctx, const char *name, const gsig_setting *settings, int n_settings,
                                    const gsig_format *input, gsig_op **op);

/* Allocates all the memory and plans that the operator will need, for blocks of any size. */
GSIG_API gsig_status gsig_op_start(gsig_op *op, gsig_context *ctx);
GSIG_API void gsig_op_destroy(gsig_op *op);

GSIG_API const gsig_format *gsig_op_input_format(const gsig_op *op);
GSIG_API const gsig_format *gsig_op_output_format(const gsig_op *op);

/* The most output frames that an input block of `frames` can give, whatever came before. */
GSIG_API int64_t gsig_op_max_output(const gsig_op *op, int64_t frames);

/* Seconds of input that the operator holds back; infinite if it gives nothing until it is drained. */
GSIG_API double gsig_op_latency(const gsig_op *op);

/* For an operator on images: how many rows at the top of the input decide the top `rows` of the output. That is `rows`
 * plus a filter's halo, or the input's height if the operator needs the whole frame. */
GSIG_API int gsig_op_rows_needed(const gsig_op *op, int rows);

/* A rough cost of `frames` of input, in seconds of one CPU core: the `work` of gsig_context_params. It is
 * infinite, whatever `frames` is, if the operator needs a GPU. */
GSIG_API double gsig_op_work(const gsig_op *op, int64_t frames);

/* Queues the work for all of `in`, and sets out->frames and out->time at once. `out` must have room for
 * gsig_op_max_output(). Both blocks are in device memory, must not overlap, and must stay valid until the work is done.
 * Blocks are taken to be consecutive: only the first block's time is read. */
GSIG_API gsig_status gsig_op_process(gsig_op *op, const gsig_block *in, gsig_block *out);

/* Ends the input and gives as many of the held-back frames as fit in `out`; call it until it gives no frames. */
GSIG_API gsig_status gsig_op_drain(gsig_op *op, gsig_block *out);

/* gsig_op_process() and gsig_op_drain() for blocks in any host memory; they return when the output is ready. The
 * operator keeps staging buffers for the largest block so far. This suits small blocks; a pipeline overlaps the copies
 * of large blocks. */
GSIG_API gsig_status gsig_op_process_host(gsig_op *op, const gsig_block *in, gsig_block *out);
GSIG_API gsig_status gsig_op_drain_host(gsig_op *op, gsig_block *out);

/* The response of a filter, or of a chain of filters, at each of `n` input frequencies: the complex gain (two doubles
 * each) and the group delay in seconds, either of which may be NULL. A tone that a resampler folds to another frequency
 * is followed there. With taps for each channel, this is the first channel's response. Needs no device. */
GSIG_API gsig_status gsig_op_response(const gsig_op *op, const double *hz, int64_t n, double *gain, double *delay);

/* Clears the operator's state, so that a new stream can begin. */
GSIG_API gsig_status gsig_op_reset(gsig_op *op);

GSIG_END_DECLS

#endif

/* Chains: several operators from one string, such as "bandpass=0.5:40:order=4,notch=50,resample=250". */
#ifndef GPUSIG_CHAIN_H
#define GPUSIG_CHAIN_H

#include <gpusig/array.h>
#include <gpusig/op.h>

GSIG_BEGIN_DECLS

/* A chain's stages, checked as by gsig_chain_check(). It keeps its own copy of every string. Any number of threads may
 * read it and create operators from it at once, while none appends to it. */
typedef struct gsig_parsed_chain gsig_parsed_chain;

typedef struct gsig_option_value {
    const char *text; /* as gsig_op_create() reads it; the same for "1k" and "1000" */
    double number;    /* NaN for "auto", a choice or text; 0 or 1 for a bool */
} gsig_option_value;

typedef struct gsig_stage {
    const gsig_op_info *op;
    const gsig_option_value *values; /* of every option, defaults included, in the order of gsig_op_option_at() */
    int n_values;
    unsigned traits; /* gsig_op_trait bits, for these values */
} gsig_stage;

/* On failure *chain is NULL. A chain with no stages acts as "copy". */
GSIG_API gsig_status gsig_chain_parse(const char *text, gsig_parsed_chain **chain);
GSIG_API gsig_status gsig_parsed_chain_create_empty(gsig_parsed_chain **chain);
GSIG_API void gsig_parsed_chain_destroy(gsig_parsed_chain *chain);

/* Add one stage, whose values need no quoting, or all the stages of `other`. A failure leaves `chain` as it was. */
GSIG_API gsig_status gsig_parsed_chain_append(gsig_parsed_chain *chain, const char *name, const gsig_setting *settings,
                                              int n_settings);
GSIG_API gsig_status gsig_parsed_chain_extend(gsig_parsed_chain *chain, const gsig_parsed_chain *other);

/* The stages, and the paths of the files that they read, from 0; NULL past the last. Both live as long as the chain.
 * A path is listed once for each option that names it. */
GSIG_API const gsig_stage *gsig_parsed_chain_stage(const gsig_parsed_chain *chain, int index);
GSIG_API const char *gsig_parsed_chain_file(const gsig_parsed_chain *chain, int index);

/* The gsig_op_trait bits that any of the stages has. */
GSIG_API unsigned gsig_parsed_chain_traits(const gsig_parsed_chain *chain);

/* The coefficient files that a chain names, read once. Chains made from the same gsig_coefficients are identical, even
 * if the files change meanwhile. Any number of threads may use it at once. */
typedef struct gsig_coefficients gsig_coefficients;

typedef struct gsig_coefficient_file {
    const char *path;     /* as the chain gives it */
    const double *values; /* `count` numbers, in rows of `columns` values; a complex value is two numbers */
    int64_t count;
    int columns;
    bool is_complex;
    double rate; /* hertz; 0 unless the file is a recording */
} gsig_coefficient_file;

GSIG_API gsig_status gsig_coefficients_read(const char *chain, gsig_coefficients **coefficients);
GSIG_API void gsig_coefficients_destroy(gsig_coefficients *coefficients);

/* The file at `index`, from 0; NULL past the last. */
GSIG_API const gsig_coefficient_file *gsig_coefficients_file(const gsig_coefficients *coefficients, int index);

typedef struct gsig_chain_params {
    size_t struct_size;
    const char *text; /* op[=value[:value...][:key=value...]][,op...]; a value in single quotes may hold : or , */
    int dtype;        /* the gsig_dtype of the output; GSIG_AUTO leaves it as the last stage gives it */
    bool wide;        /* work in double precision, whatever the input's type */
    bool zero_phase;  /* each run of IIR stages, except deemphasis, is one sosfiltfilt, which waits for the drain */
    /* Bytes of the stream that zero phase may keep in memory; the rest goes to an unlinked file in TMPDIR. */
    int64_t memory_limit;
    const gsig_coefficients *coefficients; /* used in place of the chain's files; NULL reads each file */
    const gsig_parsed_chain *parsed_chain; /* in place of `text`; it need only live for the call */
} gsig_chain_params;

#define GSIG_CHAIN_DEFAULTS                                                                                            \
    .struct_size = sizeof(gsig_chain_params), .text = NULL, .dtype = GSIG_AUTO, .wide = false, .zero_phase = false,    \
    .memory_limit = 96 << 20, .coefficients = NULL, .parsed_chain = NULL
#define GSIG_CHAIN_PARAMS(...) ((gsig_chain_params){ GSIG_CHAIN_DEFAULTS, __VA_ARGS__ })

/* Checks everything in a chain's text that does not depend on the input: the syntax, the names and each value's range.
 * In this header, the message for a mistake in the text has three lines: the cause, the text, and a caret under the
 * place. */
GSIG_API gsig_status gsig_chain_check(const char *text);

/* Creates a chain, which is an operator: every gsig_op function works on it. Each stage is checked against the format
 * that reaches it. Filters read integers as PCM and give float32, or double precision for double-precision input;
 * "copy" keeps the type. Integer output is rounded to nearest and saturated. */
GSIG_API gsig_status gsig_chain_create(gsig_context *ctx, const gsig_chain_params *params, const gsig_format *input,
                                       gsig_op **chain);

/* The chain's text with every default filled in; it parses to the same chain. The string lives as long as the chain.
 * NULL for an operator that is not a chain. */
GSIG_API const char *gsig_chain_describe(const gsig_op *chain);

/* Waits for the chain, and gives the number of samples that were saturated or NaN when converted to an integer type,
 * since the last reset. */
GSIG_API gsig_status gsig_chain_clipped(gsig_op *chain, int64_t *count);

/* Runs a chain of sample operators along `axis` of `x`, sampled at `rate` hertz. The chain must not add channels.
 * On a GPU, what lies between two stages takes up to 1/64 of its memory and at most 1 GiB, or less if memory is short.
 */
GSIG_API gsig_status gsig_chain_apply(const gsig_array *x, double rate, int axis, const gsig_chain_params *params,
                                      gsig_array **result);

GSIG_END_DECLS

#endif

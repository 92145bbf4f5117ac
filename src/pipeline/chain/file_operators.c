/* The operators fir, sos and convolve, which read their coefficients from a file. */
#include "pipeline/chain/coefficient_files.h"
#include "pipeline/chain/registry.h"
#include "signal/iir/sos_order.h"
#include "signal/image/image_op.h"

#include <gpusig/fir.h>
#include <gpusig/iir.h>

#include <stdlib.h>

typedef struct file_params {
    size_t struct_size;
    const char *file;
    const number_table *held;
    int64_t partition;
} file_params;

/* Reads `file` into `t`, or copies `held` if it is set. The caller frees the values, and may change them. */
static gsig_status load(number_table *t, const char *file, const number_table *held)
{
    if (!held)
        return number_table_read(t, file);
    *t = *held;
    t->values = malloc((size_t)t->count * sizeof(double));
    if (!t->values)
        return fail_memory();
    memcpy(t->values, held->values, (size_t)t->count * sizeof(double));
    return GSIG_OK;
}

static gsig_status make_fir(const number_table *t, const file_params *p, const gsig_format *input, gsig_op **op)
{
    if (t->rate && t->rate != input->rate)
        return FAIL(GSIG_ERROR_INVALID, "%s is sampled at %.15g Hz and the signal at %.15g Hz; resample one of them",
                    p->file, t->rate, input->rate);
    const int64_t values = t->count / (1 + t->is_complex);
    const int channels = values == t->columns && !t->rate ? 1 : t->columns; /* one row is a list of taps */
    return gsig_fir_create(NULL,
                           &GSIG_FIR_PARAMS(.taps = t->values, .n_taps = values / channels, .tap_channels = channels,
                                            .complex_taps = t->is_complex, .partition = p->partition),
                           input, op);
}

static gsig_status make_sos(const number_table *t, const file_params *p, const gsig_format *input, gsig_op **op)
{
    if (t->is_complex || t->rate || (t->columns != 6 && !(t->columns == 1 && t->count == 6)))
        return FAIL(GSIG_ERROR_INVALID, "%s has rows of %d %s; a section is 6 real numbers, b0 b1 b2 a0 a1 a2", p->file,
                    t->columns,
                    t->rate         ? "audio samples"
                    : t->is_complex ? "complex values"
                                    : "values");
    TRY(sos_order(t->values, t->count / 6));
    return gsig_sosfilt_create(NULL, &GSIG_SOSFILT_PARAMS(.sos = t->values, .n_sections = t->count / 6), input, op);
}

static gsig_status build_fir(void *params, const gsig_format *input, gsig_op **op)
{
    const file_params *p = params;
    number_table t = { 0 };
    gsig_status status = load(&t, p->file, p->held);
    status = status ? status : make_fir(&t, p, input, op);
    free(t.values);
    return status;
}

static gsig_status build_sos(void *params, const gsig_format *input, gsig_op **op)
{
    const file_params *p = params;
    number_table t = { 0 };
    gsig_status status = load(&t, p->file, p->held);
    status = status ? status : make_sos(&t, p, input, op);
    free(t.values);
    return status;
}

static bool is_path(const char *value)
{
    (void)value;
    return true;
}

/* A row for the option `field`, whose value is a path if `test` says so. */
#define FILE_OPTION(params_type, field, test, text)                                                                    \
    {                                                                                                                  \
        .info = { .name = #field, .help = (text), .type = GSIG_OPTION_TEXT, .required = true },                        \
        .offset = offsetof(params_type, field), .names_file = (test)                                                   \
    }

static const option fir_options[] = {
    FILE_OPTION(file_params, file, is_path,
                "Taps as .npy or text, or an impulse response as audio; one column, or one for each channel"),
    OPTION(file_params, partition, .type = GSIG_OPTION_INT, .allows_auto = true, .min = 16, .max = GSIG_MAX_TAPS,
           .help = "Taps to a transform; a long filter on small blocks is faster with fewer"),
};

static const option sos_options[] = {
    FILE_OPTION(file_params, file, is_path, "Rows of b0 b1 b2 a0 a1 a2, as .npy or text"),
};

static const file_params defaults = { .struct_size = sizeof(file_params), .partition = GSIG_AUTO };

const op_class op_fir_file = {
    .info = { .name = "fir", .summary = "Convolve with the taps in a file; causal, and the length is kept" },
    .options = fir_options,
    .n_options = COUNT(fir_options),
    .defaults = &defaults,
    .build = build_fir,
};

const op_class op_sos_file = {
    .info = { .name = "sos", .summary = "Filter by the second-order sections in a file" },
    .options = sos_options,
    .n_options = COUNT(sos_options),
    .defaults = &defaults,
    .build = build_sos,
};

typedef struct kernel_params {
    size_t struct_size;
    const char *kernel;
    const number_table *held;
    bool normalize, luma;
    double bias;
} kernel_params;

_Static_assert(offsetof(file_params, held) == offsetof(coefficient_params, held) &&
                   offsetof(kernel_params, held) == offsetof(coefficient_params, held),
               "the params start as coefficient_params does");

static gsig_status build_convolve(void *params, const gsig_format *input, gsig_op **op)
{
    const kernel_params *p = params;
    number_table t = { 0 };
    gsig_status status =
        number_table_is_inline(p->kernel) ? number_table_parse(&t, p->kernel) : load(&t, p->kernel, p->held);
    if (!status && (t.is_complex || t.rate))
        status = FAIL(GSIG_ERROR_INVALID, "%s: a kernel is rows of real numbers", p->kernel);
    if (!status)
        status = image_convolve_create((convolve_setup){ .weights = t.values,
                                                         .rows = t.count / t.columns,
                                                         .columns = t.columns,
                                                         .normalize = p->normalize,
                                                         .luma = p->luma,
                                                         .bias = p->bias },
                                       input, op);
    free(t.values);
    return status;
}

static bool is_kernel_path(const char *value)
{
    return !number_table_is_inline(value);
}

static const option convolve_options[] = {
    FILE_OPTION(kernel_params, kernel, is_kernel_path,
                "Rows such as 1 2 1;2 4 2;1 2 1, or a file of them, as .npy or text"),
    OPTION(kernel_params, normalize, .type = GSIG_OPTION_BOOL, .help = "Divide the kernel by its sum"),
    OPTION(kernel_params, bias, .type = GSIG_OPTION_REAL, .min = -255, .max = 255,
           .help = "Added to the result, but not to chroma; in 255ths of the full scale"),
    OPTION(kernel_params, luma, .type = GSIG_OPTION_BOOL, .help = "Leave chroma as it is"),
};

const op_class op_convolve_file = {
    .info = { .name = "convolve",
              .summary = "Convolve with any kernel",
              .input = GSIG_MEDIA_IMAGES,
              .output = GSIG_MEDIA_IMAGES },
    .options = convolve_options,
    .n_options = COUNT(convolve_options),
    .defaults = &(kernel_params){ .struct_size = sizeof(kernel_params) },
    .build = build_convolve,
};

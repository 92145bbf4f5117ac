/* One-line expressions. Each mixture of types and layouts gets its own source, which is compiled once; shapes, strides
 * and numbers are the kernel's argument. */
#include "core/array/operands.h"
#include "util/text_stream.h"

#include <stdio.h>
#include <string.h>

#define THREADS    256
#define PER_THREAD 4
#define MAX_KEPT   256 /* the most compiled kernels that a context keeps */

struct expression_kernel {
    expression_kernel *next;
    gsig_kernel *kernel;
    struct expression_form {
        gsig_dtype common, dtypes[1 + GSIG_MAX_OPERANDS];
        int count, ndim;
        unsigned numbers; /* a bit for each operand that is a number */
    } form;
    char text[];
};

/* Must match `struct job` in the prelude. Place 0 is the output's. */
typedef struct expression_job {
    int64_t count, shape[GSIG_MAX_DIMS];
    struct {
        void *data;
        int64_t strides[GSIG_MAX_DIMS];
        int64_t number[2]; /* an integer, or the bits of two doubles */
    } places[1 + GSIG_MAX_OPERANDS];
} expression_job;

static const char prelude[] =
    "typedef long long int64;\n"
    "struct place { void *data; int64 strides[DIMS]; union { int64 integer; double parts[2]; }; };\n"
    "struct job { int64 count, shape[DIMS]; place places[PLACES]; };\n"
    "template <class R> struct alignas(2 * sizeof(R)) complex {\n"
    "  typedef complex C;\n"
    "  R re, im;\n"
    "  complex(R re = 0, R im = 0) : re(re), im(im) {}\n"
    "  template <class S> explicit complex(complex<S> z) : re(z.re), im(z.im) {}\n"
    "  explicit operator bool() const { return re != 0 || im != 0; }\n"
    "  friend R real(C z) { return z.re; }\n"
    "  friend R imag(C z) { return z.im; }\n"
    "  friend R abs(C z) { return hypot(z.re, z.im); }\n"
    "  friend R arg(C z) { return atan2(z.im, z.re); }\n"
    "  friend C conj(C z) { return C(z.re, -z.im); }\n"
    "  friend C exp(C z) { return exp(z.re) * C(cos(z.im), sin(z.im)); }\n"
    "  friend C operator-(C z) { return C(-z.re, -z.im); }\n"
    "  friend C operator+(C x, C y) { return C(x.re + y.re, x.im + y.im); }\n"
    "  friend C operator-(C x, C y) { return C(x.re - y.re, x.im - y.im); }\n"
    "  friend C operator*(C x, C y) { return C(x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re); }\n"
    "  friend C operator/(C x, C y) {\n"
    "    const R size = abs(y);\n"
    "    const C z = x * C(y.re / size, -y.im / size);\n"
    "    return C(z.re / size, z.im / size);\n"
    "  }\n"
    "};\n"
    "template <int K> int64 offset(const job &j, int64 i) {\n"
    "  int64 at = 0;\n"
    "  for (int d = NDIM - 1; d > 0; i /= j.shape[d--])\n"
    "    at += i % j.shape[d] * j.places[K].strides[d];\n"
    "  return at + i * j.places[K].strides[0];\n"
    "}\n";

static const char *const type_names[] = {
    [GSIG_FLOAT32] = "float",
    [GSIG_FLOAT64] = "double",
    [GSIG_COMPLEX64] = "complex<float>",
    [GSIG_COMPLEX128] = "complex<double>",
    [GSIG_INT16] = "short",
    [GSIG_INT32] = "int",
    [GSIG_INT64] = "int64",
    [GSIG_BOOL] = "bool",
    [GSIG_INT8] = "signed char",
    [GSIG_UINT8] = "unsigned char",
    [GSIG_UINT16] = "unsigned short",
    [GSIG_UINT32] = "unsigned",
};

static void write_operand(FILE *text, const struct expression_form *form, int k)
{
    fputs(k > 1 ? ", " : "", text);
    if (!(form->numbers & 1U << k))
        fprintf(text, "((const %s *)j.places[%d].data)[offset<%d>(j, i)]", type_names[form->dtypes[k]], k, k);
    else if (dtype_is_integer(form->dtypes[k]))
        fprintf(text, "j.places[%d].integer", k);
    else
        fprintf(text,
                dtype_is_complex(form->dtypes[k]) ? "{ R(j.places[%d].parts[0]), R(j.places[%d].parts[1]) }"
                                                  : "j.places[%d].parts[0]",
                k, k);
}

/* A thread reads all its elements before it writes any, so that the loads are in flight together. */
static void write_source(FILE *text, const struct expression_form *form, const char *expression)
{
    fprintf(text, "enum { DIMS = %d, PLACES = %d, NDIM = %d, THREADS = %d, PER_THREAD = %d };\n%s", GSIG_MAX_DIMS,
            1 + GSIG_MAX_OPERANDS, form->ndim, THREADS, PER_THREAD, prelude);
    fprintf(text, "typedef %s T;\ntypedef %s R;\ntypedef %s Out;\nOut formula(", type_names[form->common],
            type_names[dtype_real(form->common)], type_names[form->dtypes[0]]);
    for (int k = 1; k <= form->count; k++)
        fprintf(text, "%s%s %c", k > 1 ? ", " : "", type_names[form->dtypes[k]], 'a' + k - 1);
    fprintf(text, ") { return Out((\n#line 1 \"expression\"\n%s\n)); }\n", expression);
    fputs("__global__ void evaluate(const job j) {\n"
          "  const int64 first = int64(blockIdx.x) * THREADS * PER_THREAD + threadIdx.x;\n"
          "  Out values[PER_THREAD];\n"
          "#pragma unroll\n"
          "  for (int64 n = 0, i = first; n < PER_THREAD; n++, i += THREADS)\n"
          "    if (i < j.count) values[n] = formula(",
          text);
    for (int k = 1; k <= form->count; k++)
        write_operand(text, form, k);
    fputs(");\n"
          "#pragma unroll\n"
          "  for (int64 n = 0, i = first; n < PER_THREAD; n++, i += THREADS)\n"
          "    if (i < j.count) ((Out *)j.places[0].data)[offset<0>(j, i)] = values[n];\n"
          "}\n",
          text);
}

static gsig_status compile(gsig_context *ctx, const struct expression_form *form, const char *expression,
                           gsig_kernel **kernel)
{
    static const char *const options[] = { "-default-device", NULL };
    char *source = NULL;
    size_t size;
    FILE *text = text_stream_open(&source, &size);
    if (!text)
        return fail_memory();
    write_source(text, form, expression);
    const gsig_status status =
        fclose(text) ? fail_memory()
                     : gsig_kernel_create(
                           ctx, &GSIG_KERNEL_PARAMS(.source = source, .name = "evaluate", .options = options), kernel);
    free(source);
    return status;
}

static void destroy_from(expression_kernel **link)
{
    while (*link) {
        expression_kernel *entry = *link;
        *link = entry->next;
        gsig_kernel_destroy(entry->kernel);
        free(entry);
    }
}

void expressions_destroy(gsig_context *ctx)
{
    destroy_from(&ctx->expressions);
}

/* Finds or compiles the expression's kernel, and moves it to the front of the context's list. */
static gsig_status find(gsig_context *ctx, const struct expression_form *form, const char *expression)
{
    expression_kernel **link = &ctx->expressions;
    for (int seen = 1;
         *link && (memcmp(&(*link)->form, form, sizeof(*form)) != 0 || strcmp((*link)->text, expression) != 0);
         seen++) {
        link = &(*link)->next;
        if (seen == MAX_KEPT)
            destroy_from(link);
    }
    expression_kernel *entry = *link;
    if (entry) {
        *link = entry->next;
    } else {
        gsig_kernel *kernel;
        TRY(compile(ctx, form, expression, &kernel));
        entry = malloc(sizeof(*entry) + strlen(expression) + 1);
        if (!entry) {
            gsig_kernel_destroy(kernel);
            return fail_memory();
        }
        *entry = (expression_kernel){ .kernel = kernel, .form = *form };
        memcpy(entry->text, expression, strlen(expression) + 1);
    }
    entry->next = ctx->expressions;
    ctx->expressions = entry;
    return GSIG_OK;
}

/* Arrays keep their own types, unless they are complex. A number is as precise as the common type. */
static gsig_dtype operand_dtype(gsig_operand x, gsig_dtype common)
{
    const gsig_dtype own = x.array ? x.array->view.dtype : x.kind;
    return dtype_is_complex(own) ? common : x.array ? own : dtype_real(common);
}

static gsig_status evaluate(const char *expression, const gsig_operand *operands, int count, gsig_array *out,
                            gsig_array **result)
{
    static const char name[] = "gsig_evaluate";
    struct expression_form form = { .common = operands_dtype(operands, count), .count = count };
    operand_views laid;
    TRY(operands_check_precision(name, operands, count, form.common));
    form.dtypes[0] = out ? out->view.dtype : form.common;
    TRY(operands_lay_out(name, operands, count, form.dtypes[0], out, &laid));
    form.ndim = laid.views->ndim;

    expression_job job = { .count = strided_size(laid.views) };
    memcpy(job.shape, laid.views->shape, sizeof(job.shape));
    for (int k = 0; k <= count; k++) {
        job.places[k].data = laid.views[k].data;
        memcpy(job.places[k].strides, laid.views[k].strides, sizeof(job.places[k].strides));
    }
    for (int k = 1; k <= count; k++) {
        const gsig_operand x = operands[k - 1];
        TRY(operand_check_range(name, x, form.common));
        const ufunc_operand number = operand_number(x, dtype_computed(form.common));
        memcpy(job.places[k].number, &number.number, sizeof(number.number));
        form.dtypes[k] = operand_dtype(x, form.common);
        form.numbers |= (unsigned)!x.array << k;
    }

    gsig_context *ctx = laid.result->ctx;
    TRY(find(ctx, &form, expression));
    if (result)
        *result = laid.result;
    return job.count ? kernel_run_packed(ctx->expressions->kernel,
                                         (unsigned)div_up(job.count, (int64_t)THREADS * PER_THREAD), THREADS, &job)
                     : GSIG_OK;
}

gsig_status gsig_evaluate(const char *expression, const gsig_operand *operands, int count, gsig_array *out,
                          gsig_array **result)
{
    gsig_context *ctx;
    if (result)
        *result = NULL;
    if (count < 1 || count > GSIG_MAX_OPERANDS)
        return FAIL(GSIG_ERROR_INVALID, "%s takes 1 to %d operands, not %d", __func__, GSIG_MAX_OPERANDS, count);
    if (!expression || (!out && !result))
        return FAIL(GSIG_ERROR_INVALID, "%s needs an expression, and `out` or `result`", __func__);
    TRY(operands_context(__func__, operands, count, out, &ctx));
    RETURN_SCOPED_IN(ctx, evaluate(expression, operands, count, out, result), result);
}

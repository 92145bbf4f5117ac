/* The caller's own kernels, and their arguments. */
#include "core/array/code_cache.h"
#include "core/array/operands.h"

#include <gpusig/array_kernel.h>

#include <pthread.h>

#define MAX_PARAMETERS 256

struct gsig_kernel {
    gsig_context *ctx;
    backend_program *program;
    int n_parameters;
    size_t sizes[MAX_PARAMETERS];
};

static pthread_key_t log_key;
static bool has_log_key;

static void make_log_key(void)
{
    has_log_key = !pthread_key_create(&log_key, free);
}

static char *thread_log(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_log_key);
    return has_log_key ? pthread_getspecific(log_key) : NULL;
}

const char *gsig_kernel_log(void)
{
    const char *log = thread_log();
    return log ? log : "";
}

static gsig_status report(gsig_status status, program_code *code)
{
    char *old = thread_log();
    gsig_fail(status, "the kernel does not compile:\n%s", code->log);
    if (has_log_key && !pthread_setspecific(log_key, code->log))
        code->log = old;
    return status;
}

static gsig_status build(gsig_kernel *k, const gsig_kernel_params *p)
{
    static const char *const none[] = { NULL };
    const backend *on = k->ctx->backend;
    program_code code;
    gsig_status status = code_get(
        on, &(program_source){ p->source, p->name, p->options ? p->options : none, k->ctx->device->capability }, &code);
    if (status && code.log && *code.log)
        report(status, &code);
    status = status ? status : on->program_load(k->ctx->device->index, &code, &k->program);
    code_free(&code);
    while (!status && k->n_parameters < MAX_PARAMETERS &&
           (k->sizes[k->n_parameters] = on->program_parameter_size(k->program, k->n_parameters)))
        k->n_parameters++;
    if (k->n_parameters == MAX_PARAMETERS)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "a kernel has fewer than %d parameters", MAX_PARAMETERS);
    return status;
}

gsig_status gsig_kernel_create(gsig_context *ctx, const gsig_kernel_params *params, gsig_kernel **kernel)
{
    gsig_kernel_params p = GSIG_KERNEL_PARAMS();
    *kernel = NULL;
    TRY(params_import(&p, params, "gsig_kernel_params"));
    if (!ctx->backend->compile)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "CUDA source needs a GPU, and this context is on the CPU");
    if (!p.source || !p.name)
        return FAIL(GSIG_ERROR_INVALID, "a kernel needs both its source and its name");

    gsig_kernel *k = calloc(1, sizeof(*k));
    if (!k)
        return fail_memory();
    k->ctx = ctx;
    const gsig_status status = build(k, &p);
    if (status)
        gsig_kernel_destroy(k);
    else
        *kernel = k;
    return status;
}

void gsig_kernel_destroy(gsig_kernel *kernel)
{
    if (kernel && kernel->program) {
        gsig_context_sync(kernel->ctx);
        kernel->ctx->backend->program_unload(kernel->program);
    }
    free(kernel);
}

typedef union packed {
    void *pointer;
    int64_t integer; /* little-endian, so it serves for narrower integers too */
    float singles[2];
    double doubles[2];
} packed;

static bool fits(int64_t value, size_t size)
{
    return size == 8 || (size < 8 && value >= -(1LL << (8 * size - 1)) && value < 1LL << 8 * size);
}

static gsig_status pack(const gsig_kernel *k, int index, gsig_operand x, packed *to)
{
    const size_t size = k->sizes[index], part = size / (size_t)dtype_parts(x.kind);
    if (x.array && x.array->ctx != k->ctx)
        return FAIL(GSIG_ERROR_INVALID, "argument %d, %s, belongs to another context", index + 1,
                    SHAPE_OF(&x.array->view));
    if (x.array && !gsig_array_is_contiguous(x.array))
        return FAIL(GSIG_ERROR_INVALID, "argument %d, %s, is not contiguous; see gsig_array_contiguous()", index + 1,
                    SHAPE_OF(&x.array->view));

    if (x.array && size == sizeof(void *))
        to->pointer = x.array->view.data;
    else if (!x.array && x.kind == GSIG_INT64 && fits(x.integer, size))
        to->integer = x.integer;
    else if (!x.array && dtype_is_double(x.kind) && part == sizeof(float))
        *to = (packed){ .singles = { (float)x.real, (float)x.imag } };
    else if (!x.array && dtype_is_double(x.kind) && part == sizeof(double))
        *to = (packed){ .doubles = { x.real, x.imag } };
    else
        return FAIL(GSIG_ERROR_INVALID, "argument %d does not fit the kernel's parameter of %zu bytes", index + 1,
                    size);
    return GSIG_OK;
}

gsig_status gsig_kernel_launch(gsig_kernel *kernel, const gsig_launch_params *params, const gsig_operand *arguments,
                               int count)
{
    gsig_launch_params p = GSIG_LAUNCH_PARAMS();
    packed values[MAX_PARAMETERS];
    void *pointers[MAX_PARAMETERS];
    TRY(params_import(&p, params, "gsig_launch_params"));
    if (count != kernel->n_parameters)
        return FAIL(GSIG_ERROR_INVALID, "the kernel takes %d arguments, not %d", kernel->n_parameters, count);
    for (int i = 0; i < count; i++) {
        TRY(pack(kernel, i, arguments[i], &values[i]));
        pointers[i] = &values[i];
    }

    program_launch launch = { .shared = p.shared, .arguments = pointers };
    for (int d = 0; d < 3; d++) {
        if (p.grid[d] < 0 || p.grid[d] > INT32_MAX || p.block[d] < !d || p.block[d] > INT32_MAX || p.shared > INT32_MAX)
            return FAIL(GSIG_ERROR_INVALID, "there is no grid of %s blocks of %s with %zu bytes of shared memory",
                        shape_to_text(3, p.grid).text, shape_to_text(3, p.block).text, p.shared);
        launch.grid[d] = (unsigned)MAX(p.grid[d], 1);
        launch.block[d] = (unsigned)MAX(p.block[d], 1);
    }
    return p.grid[0] ? kernel->ctx->backend->program_run(kernel->ctx->queue, kernel->program, &launch) : GSIG_OK;
}

gsig_status kernel_run_packed(gsig_kernel *kernel, unsigned blocks, unsigned threads, void *argument)
{
    const program_launch launch = { { blocks, 1, 1 }, { threads, 1, 1 }, .arguments = &argument };
    return kernel->ctx->backend->program_run(kernel->ctx->queue, kernel->program, &launch);
}

/* The caller's kernels: compiled by NVRTC, and loaded and launched by the runtime. */
#include "core/cuda/cuda.h"

#include <nvrtc.h>
#include <stdio.h>
#include <string.h>

#define MAX_OPTIONS 256

/* clang-format off */
#define NVRTC_FUNCTIONS(X)                                                                                             \
    X(Version) X(GetErrorString) X(CreateProgram) X(DestroyProgram) X(AddNameExpression)                               \
    X(CompileProgram) X(GetLoweredName) X(GetProgramLogSize) X(GetProgramLog) X(GetCUBINSize)                          \
    X(GetCUBIN)
/* clang-format on */
#define AS_FIELD(name)  __typeof__(nvrtc##name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define AS_SYMBOL(name) { "nvrtc" #name, &nvrtc.name },

static struct {
    NVRTC_FUNCTIONS(AS_FIELD)
} nvrtc;

static const cuda_symbol symbols[] = { NVRTC_FUNCTIONS(AS_SYMBOL) };
static cuda_library library = { .file = "libnvrtc.so." TEXT(GPUSIG_CUDA_MAJOR),
                                .companion = "libnvrtc-builtins.so." TEXT(GPUSIG_CUDA_MAJOR) ".*",
                                .symbols = symbols,
                                .n_symbols = COUNT(symbols) };

struct backend_program {
    cudaLibrary_t library;
    cudaKernel_t kernel;
    int device;
};

static gsig_status check(nvrtcResult result)
{
    if (!result)
        return GSIG_OK;
    const bool callers = result == NVRTC_ERROR_COMPILATION || result == NVRTC_ERROR_INVALID_OPTION ||
                         result == NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
    return FAIL(callers ? GSIG_ERROR_INVALID : GSIG_ERROR_DEVICE, "NVRTC failed: %s", nvrtc.GetErrorString(result));
}

gsig_status cuda_compiler_version(int *version)
{
    int major, minor;
    TRY(cuda_library_load(&library));
    TRY(check(nvrtc.Version(&major, &minor)));
    *version = 1000 * major + minor;
    return GSIG_OK;
}

static gsig_status compile(nvrtcProgram program, const program_source *source, program_code *code)
{
    char architecture[32];
    const char *options[MAX_OPTIONS + 1] = { architecture }, *symbol;
    int count = 1;
    size_t log_size;
    snprintf(architecture, sizeof(architecture), "-arch=sm_%d", source->capability);
    for (const char *const *option = source->options; *option; option++) {
        if (count > MAX_OPTIONS)
            return FAIL(GSIG_ERROR_INVALID, "a kernel takes at most %d options", MAX_OPTIONS);
        options[count++] = *option;
    }
    TRY(check(nvrtc.AddNameExpression(program, source->name)));
    const nvrtcResult result = nvrtc.CompileProgram(program, count, options);
    if (result && !nvrtc.GetProgramLogSize(program, &log_size) && (code->log = calloc(log_size + 1, 1)))
        nvrtc.GetProgramLog(program, code->log);
    TRY(check(result));

    TRY(check(nvrtc.GetLoweredName(program, source->name, &symbol)));
    TRY(check(nvrtc.GetCUBINSize(program, &code->size)));
    if (!code->size)
        return FAIL(GSIG_ERROR_INVALID, "with these options NVRTC gives no machine code");
    code->symbol = strdup(symbol);
    code->image = malloc(code->size);
    return code->symbol && code->image ? check(nvrtc.GetCUBIN(program, code->image)) : fail_memory();
}

gsig_status cuda_compile(const program_source *source, program_code *code)
{
    nvrtcProgram program;
    TRY(cuda_library_load(&library));
    TRY(check(nvrtc.CreateProgram(&program, source->text, "kernel.cu", 0, NULL, NULL)));
    const gsig_status status = compile(program, source, code);
    nvrtc.DestroyProgram(&program);
    return status;
}

gsig_status cuda_program_load(int index, const program_code *code, backend_program **program)
{
    ON_DEVICE(index);
    backend_program *p = calloc(1, sizeof(*p));
    if (!p)
        return fail_memory();
    p->device = index;
    cudaError_t error = cudaLibraryLoadData(&p->library, code->image, NULL, NULL, 0, NULL, NULL, 0);
    error = error ? error : cudaLibraryGetKernel(&p->kernel, p->library, code->symbol);
    if (error)
        cuda_program_unload(p);
    else
        *program = p;
    return cuda_check(error, "loading a kernel");
}

void cuda_program_unload(backend_program *program)
{
    ON_DEVICE(program->device);
    if (program->library)
        cudaLibraryUnload(program->library);
    free(program);
}

size_t cuda_program_parameter_size(const backend_program *program, int index)
{
    ON_DEVICE(program->device);
    size_t offset, size;
    if (!cudaFuncGetParamInfo(program->kernel, (size_t)index, &offset, &size))
        return size;
    cudaGetLastError();
    return 0;
}

gsig_status cuda_program_run(kernel_queue *queue, const backend_program *program, const program_launch *l)
{
    ON_DEVICE(queue->device);
    const dim3 grid = { l->grid[0], l->grid[1], l->grid[2] }, block = { l->block[0], l->block[1], l->block[2] };
    cudaError_t error =
        l->shared ? cudaKernelSetAttributeForDevice(program->kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                    (int)l->shared, queue->device)
                  : cudaSuccess;
    error = error ? error : cudaLaunchKernel(program->kernel, grid, block, l->arguments, l->shared, queue->stream);
    if (error != cudaErrorInvalidValue && error != cudaErrorInvalidConfiguration &&
        error != cudaErrorLaunchOutOfResources)
        return cuda_check(error, "launching a kernel");
    return FAIL(GSIG_ERROR_INVALID,
                "the GPU cannot run a grid of (%u, %u, %u) blocks of (%u, %u, %u) with %zu bytes of shared memory: %s",
                grid.x, grid.y, grid.z, block.x, block.y, block.z, l->shared, cudaGetErrorString(error));
}

/* gpusig devices */
#include "cli.h"

#include <stdio.h>

#define GIB 1073741824.0

static void print_gpu(int index)
{
    char name[32];
    const gsig_device_info *gpu;
    snprintf(name, sizeof(name), "gpu:%d", index);
    if (gsig_device_describe(name, &gpu))
        printf("%s\n", gsig_last_error());
    else
        printf("%-7s%s, %d multiprocessors, %.1f GiB, compute capability %d.%d\n", name, gpu->name, gpu->processors,
               (double)gpu->memory / GIB, gpu->capability / 10, gpu->capability % 10);
}

static cli_exit run(const cli_common *common, const void *arguments)
{
    (void)arguments;
    const gsig_device_info *cpu;
    const gsig_status status = gsig_device_describe("cpu", &cpu);
    if (status)
        return cli_report(status);
    printf("%-7s%s, %d threads, %.1f GiB\n", "cpu", cpu->name, cpu->processors, (double)cpu->memory / GIB);

    int count;
    if (gsig_gpu_count(&count))
        printf("%s\n", gsig_last_error());
    for (int i = 0; i < count; i++)
        print_gpu(i);

    gsig_context *ctx; /* with --device, the exit code says whether that device works */
    const cli_exit code =
        cli_report(gsig_context_create(&GSIG_CONTEXT_PARAMS(.device = common->device, .work = 0), &ctx));
    gsig_context_destroy(ctx);
    return code;
}

const cli_verb verb_devices = {
    .name = "devices",
    .operands = "",
    .summary = "List the CPU and the GPUs, or say why there is no GPU",
    .examples = "  gpusig devices\n"
                "  gpusig devices --device gpu     exit with 4 if there is no GPU\n",
    .lacks = "rate stats print0",
    .run = run,
};

#include "filter_plot.h"

gsig_status filter_plot_check(const char *input, const char *output, const char *path)
{
    (void)input, (void)output;
    return gsig_fail(GSIG_ERROR_UNSUPPORTED, "%s: this build cannot draw it", path);
}

gsig_status filter_plot(const cli_common *common, gsig_context *ctx, const gsig_pipeline_params *params,
                        const char *input, const char *path)
{
    (void)common, (void)ctx, (void)params;
    return filter_plot_check(input, NULL, path);
}

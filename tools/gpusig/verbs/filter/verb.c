/* gpusig filter: one recording, or a batch. */
#include "verbs/filter/filter.h"
#include "verbs/filter/flags.h"
#include "verbs/filter/plot/filter_plot.h"

#include <string.h>
#include <sys/stat.h>

/* The first flag given that only a batch has, or NULL. */
static const char *batch_flag(const cli_common *common, const batch_flags *batch)
{
    const struct {
        const char *name;
        bool given;
    } own[] = {
        { "--recursive", batch->recursive },
        { "--files-from", batch->files_from },
        { "-j", batch->jobs },
        { "--resume", batch->resume },
        { "--report", batch->report },
        { "--shard", batch->shard },
        { "a list of devices", strchr(common->device, ',') },
    };
    for (int i = 0; i < COUNT(own); i++)
        if (own[i].given)
            return own[i].name;
    return NULL;
}

static cli_exit check_single(const cli_common *common, const filter_arguments *args)
{
    const char *flag = batch_flag(common, &args->batch);
    if (flag)
        return cli_error(CLI_USAGE, "%s is for a batch, which needs --out-dir DIR", flag);
    if (!args->output)
        return cli_error(CLI_USAGE, "filter needs an output: -o FILE, -o - for standard output, or --out-dir DIR");
    if (common->n_operands < 2)
        return cli_error(CLI_USAGE, "filter needs a chain and an input; see 'gpusig filter --help'");
    if (common->n_operands > 2)
        return cli_error(CLI_USAGE, "-o names one output, but there are %d inputs; use --out-dir DIR",
                         common->n_operands - 1);
    const char *input = common->operands[1];
    struct stat st;
    if (strcmp(input, "-") != 0 && !stat(input, &st) && S_ISDIR(st.st_mode))
        return cli_error(CLI_FAILED, "%s: this is a folder; use --out-dir DIR in place of -o", input);
    return CLI_DONE;
}

static cli_exit run_single(const cli_common *common, const filter_arguments *args, gsig_pipeline_params *params)
{
    filter_job job = { .common = common, .params = params, .input = common->operands[1], .output = args->output };
    cli_drain_on_signal();
    gsig_coefficients *coefficients; /* for every part of the input, and the plot */
    gsig_status status = gsig_coefficients_read(params->chain, &coefficients);
    params->coefficients = coefficients;
    if (!status && args->plot)
        status = filter_plot_check(job.input, args->output, params, args->plot);
    if (!status)
        status = filter_convert(&job);
    if (!status && args->plot)
        status = filter_plot(common, job.ctx, params, job.input, args->plot);
    const cli_exit code = cli_report(status);
    if (!code)
        cli_announce(common, args->output);
    if (!code && args->plot && strcmp(args->output, "-") != 0)
        cli_announce(common, args->plot);
    gsig_context_destroy(job.ctx);
    gsig_coefficients_destroy(coefficients);
    return code;
}

static cli_exit run(const cli_common *common, const void *given)
{
    const filter_arguments *args = given;
    gsig_pipeline_params params = filter_params(common, args);
    if (!args->batch.out_dir) {
        const cli_exit code = check_single(common, args);
        return code ? code : run_single(common, args, &params);
    }
    if (args->output)
        return cli_error(CLI_USAGE, "give -o for one output or --out-dir for a batch, not both");
    if (args->plot)
        return cli_error(CLI_USAGE, "--plot draws one recording, not a batch; give one input and -o, not --out-dir");
    if (common->print0 && args->batch.report && !strcmp(args->batch.report, "-"))
        return cli_error(CLI_USAGE, "--print0 does not go with --report -, whose lines take the place of the paths");
    if (common->n_operands < 2 && !args->batch.files_from)
        return cli_error(CLI_USAGE, "a batch needs a chain and inputs: files, folders or --files-from");
    return batch_run(common, params, &args->batch);
}

const cli_verb verb_filter = {
    .name = "filter",
    .operands = "CHAIN IN... (-o OUT | --out-dir DIR)",
    .summary = "Run recordings through a chain of filters, which 'gpusig ops' lists",
    .examples = "  gpusig filter highpass=20,notch=50,resample=16k in.wav -o out.wav\n"
                "  gpusig filter bandpass=0.5:40:order=2 ecg.npy --rate 360 --zero-phase -o clean.npy\n"
                "  gpusig filter fir=hall.wav,gain=-6 dry.flac --sample-type s24 -o wet.flac\n"
                "  ffmpeg -i talk.mp4 -f wav - | gpusig filter lowpass=4k - -o - | aplay\n"
                "  gpusig filter highpass=0.5,notch=50 logger.csv --columns ECG,EMG -o clean.csv\n"
                "  gpusig filter bandpass=0.5:40,notch=50,resample=250 recordings/ --zero-phase --out-dir clean/\n"
                "  gpusig filter notch=60 study/ --recursive --out-dir clean/ --resume --report clean.jsonl\n"
                "  gpusig filter lowpass=20 --files-from list.txt --shard 3/8 --type npy --out-dir arrays/\n",
    FILTER_SYNTAX,
    .run = run,
};

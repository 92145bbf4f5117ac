/* The gpusig command: choosing the verb, and leaving nothing behind on a signal. */
#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const cli_verb *const verbs[] = { &verb_spectrogram, &verb_psd,      &verb_filter, &verb_video,  &verb_response,
                                         &verb_info,        &verb_generate, &verb_ops,    &verb_devices };

static atomic_bool deferring;
static atomic_int deferred;

void cli_defer_signals(void)
{
    deferring = true;
    signal(SIGPIPE, SIG_IGN); /* the work goes on, though nobody reads its progress */
}

int cli_deferred_signal(void)
{
    return deferred;
}

static void stop_on_signal(int number)
{
    if (deferring && !atomic_exchange(&deferred, number))
        return;
    gsig_output_discard_all();
    _exit(128 + number);
}

static void catch_signals(void)
{
    static const int stops[] = { SIGINT, SIGTERM, SIGHUP };
    for (int i = 0; i < COUNT(stops); i++) {
        struct sigaction inherited; /* under nohup, an ignored signal stays ignored */
        if (!sigaction(stops[i], NULL, &inherited) && inherited.sa_handler != SIG_IGN)
            sigaction(stops[i], &(struct sigaction){ .sa_handler = stop_on_signal, .sa_flags = SA_RESTART }, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* past a file size limit, fail the write as a full disk does */
}

static void print_usage(FILE *to)
{
    fputs("Usage: gpusig VERB [FLAGS] ...\n\nSignal processing on the GPU, or on the CPU without one.\n\nVerbs:\n", to);
    for (int i = 0; i < COUNT(verbs); i++)
        fprintf(to, "  %-13s%s\n", verbs[i]->name, verbs[i]->summary);
    fputs("\nExamples:\n"
          "  gpusig spectrogram in.wav\n"
          "  gpusig filter highpass=20,resample=16k in.wav -o out.wav\n"
          "  gpusig filter bandpass=0.5:40,notch=50 recordings/ --zero-phase --out-dir clean/\n"
          "  gpusig video denoise,scale=1280x720 in.mp4 -o out.mp4\n"
          "  gpusig spectrogram --help\n",
          to);
}

static cli_exit run(char **words)
{
    if (!words[0]) {
        print_usage(stderr);
        return CLI_USAGE;
    }
    if (!strcmp(words[0], "--help") || !strcmp(words[0], "-h") || !strcmp(words[0], "help")) {
        print_usage(stdout);
        return CLI_DONE;
    }
    if (!strcmp(words[0], "--version")) {
        printf("gpusig %s\n", gsig_version());
        return CLI_DONE;
    }
    for (int i = 0; i < COUNT(verbs); i++)
        if (!strcmp(words[0], verbs[i]->name))
            return cli_run_verb(verbs[i], words + 1);
    return cli_error(CLI_USAGE, "there is no verb '%s'; see 'gpusig --help'", words[0]);
}

int main(int argc, char **argv)
{
    catch_signals();
    cli_exit code = run(argv + (argc > 0));
    errno = 0;
    if ((fflush(stdout) || ferror(stdout)) && !code)
        code = cli_error(CLI_FAILED, "standard output: %s", errno ? strerror(errno) : "not all of it was written");
    return deferred ? 128 + deferred : (int)code;
}

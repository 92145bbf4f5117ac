/* The gpusig command: choosing the verb. */
#include "spellings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void print_usage(FILE *to)
{
    fprintf(to, "Usage: gpusig VERB [FLAGS] ...\n\n%s.\n\nVerbs:\n", cli_summary);
    for (int i = 0; cli_verbs[i]; i++)
        fprintf(to, "  %-13s%s\n", cli_verbs[i]->name, cli_verbs[i]->summary);
    fprintf(to, "\nExamples:\n%s", cli_examples);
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
    for (int i = 0; cli_verbs[i]; i++) {
        if (!strcmp(words[0], cli_verbs[i]->name)) {
            cli_spell_as_flags(cli_verbs[i]);
            return cli_run_verb(cli_verbs[i], words + 1);
        }
    }
    return cli_error(CLI_USAGE, "there is no verb '%s'; see 'gpusig --help'", words[0]);
}

int main(int argc, char **argv)
{
    cli_catch_signals();
    cli_exit code = run(argv + (argc > 0));
    errno = 0;
    if ((fflush(stdout) || ferror(stdout)) && !code)
        code = cli_error(CLI_FAILED, "standard output: %s", errno ? strerror(errno) : "not all of it was written");
    return cli_deferred_signal() ? 128 + cli_deferred_signal() : (int)code;
}

/* Leaving nothing behind on a signal. */
#include "cli.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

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

void cli_catch_signals(void)
{
    static const int stops[] = { SIGINT, SIGTERM, SIGHUP };
    for (int i = 0; i < COUNT(stops); i++) {
        struct sigaction inherited; /* under nohup, an ignored signal stays ignored */
        if (!sigaction(stops[i], NULL, &inherited) && inherited.sa_handler != SIG_IGN)
            sigaction(stops[i], &(struct sigaction){ .sa_handler = stop_on_signal, .sa_flags = SA_RESTART }, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* past a file size limit, fail the write as a full disk does */
}

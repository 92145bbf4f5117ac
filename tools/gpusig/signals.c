/* SIGINT, SIGTERM and SIGHUP: stopping cleanly on the first, or exiting at once with no temporary file left behind. */
#include "cli.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* timeout(1) and a closing terminal send their signal twice, so signals this close together count as one. */
#define ECHO_MS 100

static atomic_bool deferring, draining;
static atomic_int deferred;
static _Atomic int64_t first_ms; /* when the first signal came, on the steady clock; 0 until then */

void cli_defer_signals(void)
{
    deferring = true;
    signal(SIGPIPE, SIG_IGN); /* keep working if the reader of the progress has gone */
}

void cli_drain_on_signal(void)
{
    draining = true;
}

int cli_deferred_signal(void)
{
    return deferred;
}

static void stop_on_signal(int number)
{
    const int64_t now = (int64_t)(1e3 * cli_now()) + 1;
    int64_t first = 0;
    if (atomic_compare_exchange_strong(&first_ms, &first, now)) {
        deferred = number;
        if (deferring || (draining && gsig_end_live_inputs()))
            return;
    } else if (now - first < ECHO_MS) {
        return;
    }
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

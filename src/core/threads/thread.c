#include "core/threads/thread.h"

#include <signal.h>
#include <string.h>
#include <time.h>

typedef struct launch {
    void *(*run)(void *);
    void *argument;
    const gsig_spelling *spellings;
} launch;

static void *enter(void *allocated)
{
    const launch l = *(launch *)allocated;
    free(allocated);
    gsig_use_spellings(l.spellings);
    return l.run(l.argument);
}

gsig_status thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    static const int own_doing[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGTTIN, SIGTTOU };
    sigset_t blocked, callers;
    sigfillset(&blocked);
    for (int i = 0; i < COUNT(own_doing); i++)
        sigdelset(&blocked, own_doing[i]);

    launch *l = malloc(sizeof(*l));
    if (!l)
        return fail_memory();
    *l = (launch){ run, argument, message_spellings() };

    pthread_sigmask(SIG_BLOCK, &blocked, &callers);
    const int error = pthread_create(thread, NULL, enter, l);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (error) {
        free(l);
        return FAIL_ERRNO(GSIG_ERROR_MEMORY, error, "cannot start a thread: %s", strerror(error));
    }
    pthread_setname_np(*thread, name);
    return GSIG_OK;
}

double clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

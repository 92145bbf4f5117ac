/* The library's own threads, and its clock. */
#ifndef CORE_THREADS_THREAD_H
#define CORE_THREADS_THREAD_H

#include "core/common.h"

#include <pthread.h>

/*
 * Starts a thread that takes none of the signals sent to the process, which are the application's. The thread's
 * messages spell parameters as the calling thread's do. `name` has at most 15 characters.
 */
gsig_status thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Seconds on a steady clock. */
double clock_now(void);

#endif

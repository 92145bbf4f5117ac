/* Threads on the host that share a loop with their caller. */
#ifndef CORE_CREW_H
#define CORE_CREW_H

#include "kernels/queue.h"

typedef struct crew crew;

/* `size` counts the caller. The threads start with the first loop that needs them, and keep the floating-point mode
 * that its caller has. */
crew *crew_create(int size);
void crew_destroy(crew *c);

/* Runs `task` over [0, count) and returns when all of it is done. One caller at a time. */
void crew_run(crew *c, kernel_task task, const void *job, int64_t count, int64_t grain);

#endif

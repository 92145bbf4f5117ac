/* Spreading a picture's pixels over the cores. */
#ifndef PLOT_PARALLEL_H
#define PLOT_PARALLEL_H

/* Calls `task` once for each index below `count`, in any order and on several threads, and waits for them all. */
void plot_parallel(int count, void (*task)(void *user, int index), void *user);

#endif

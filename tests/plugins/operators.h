/* The states of the test plugin's operators that have kernels. */
#ifndef TESTS_PLUGINS_OPERATORS_H
#define TESTS_PLUGINS_OPERATORS_H

#include <gpusig/plugin.h>

typedef struct smooth {
    double pole;
    void *weights; /* two doubles: of the last output, and of the input */
    void *last;    /* a double for each channel */
} smooth;

typedef struct mean_rows {
    int64_t reach;
} mean_rows;

GSIG_BEGIN_DECLS
gsig_process_fn smooth_gpu;
gsig_rows_fn mean_rows_gpu;
extern GSIG_API const gsig_plugin gsig_plugin_entry;
GSIG_END_DECLS

#endif

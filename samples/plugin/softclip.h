#include <gpusig/plugin.h>

typedef struct softclip {
    double limit;
} softclip;

GSIG_BEGIN_DECLS
gsig_process_fn softclip_gpu;
GSIG_END_DECLS

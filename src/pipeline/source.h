/* What a pipeline needs of a source beyond reading it. */
#ifndef PIPELINE_SOURCE_H
#define PIPELINE_SOURCE_H

#include "core/common.h"

#include <gpusig/source.h>

/* Fails, saying that `user` needs it, if the source has no rate. */
gsig_status source_require_rate(const gsig_source *source, const char *user);

#endif

/* What `info --json` prints: an object on one line of standard output. */
#ifndef TOOLS_VERBS_INFO_JSON_H
#define TOOLS_VERBS_INFO_JSON_H

#include <gpusig/gpusig.h>

gsig_status info_print_json(const char *path, const gsig_source *source, double first_value);
gsig_status info_print_video_json(const char *path, gsig_transcode *job);

#endif

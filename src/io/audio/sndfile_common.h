/* Helpers shared by the libsndfile reader and writer. */
#ifndef IO_AUDIO_SNDFILE_COMMON_H
#define IO_AUDIO_SNDFILE_COMMON_H

#include "core/common.h"

#include <sndfile.h>

typedef struct sndfile_error {
    int code;
    char text[256];
} sndfile_error;

/* A thread-safe sf_open_virtual(). */
SNDFILE *sndfile_open(SF_VIRTUAL_IO io, int mode, SF_INFO *info, void *user, sndfile_error *error);

/* libsndfile's name for a container or an encoding, such as "AIFF (Apple/SGI)". */
const char *sndfile_format_name(int format);

#endif

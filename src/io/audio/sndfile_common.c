#include "io/audio/sndfile_common.h"

#include <pthread.h>
#include <stdio.h>

SNDFILE *sndfile_open(SF_VIRTUAL_IO io, int mode, SF_INFO *info, void *user, sndfile_error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* libsndfile keeps the error of an open in a global */
    pthread_mutex_lock(&lock);
    SNDFILE *file = sf_open_virtual(&io, mode, info, user);
    error->code = sf_error(file);
    snprintf(error->text, sizeof(error->text), "%s", sf_strerror(file));
    pthread_mutex_unlock(&lock);
    return file;
}

const char *sndfile_format_name(int format)
{
    SF_FORMAT_INFO info = { .format = format };
    return !sf_command(NULL, SFC_GET_FORMAT_INFO, &info, sizeof(info)) && info.name ? info.name : "unknown";
}

/* What a file job shares with a batch, which runs one for each input. */
#ifndef PIPELINE_FILE_FILE_JOB_H
#define PIPELINE_FILE_FILE_JOB_H

#include <gpusig/file_job.h>

typedef struct file_options {
    gsig_pipeline_params pipeline;
    gsig_source_params reading;
} file_options;

/* Copies the caller's structs over the defaults, and checks that they describe a chain on files. */
gsig_status file_options_import(file_options *options, const gsig_pipeline_params *pipeline,
                                const gsig_source_params *reading);

#endif

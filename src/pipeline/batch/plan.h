/* Everything that is worked out about a batch before anything is written. The workers only read it. */
#ifndef PIPELINE_BATCH_PLAN_H
#define PIPELINE_BATCH_PLAN_H

#include "core/common.h"
#include "pipeline/file/file_job.h"

#include <gpusig/batch.h>

#include <stdio.h>
#include <sys/stat.h>

#define MAX_FILES      2 /* files in one recording: a SigMF pair */
#define MAX_DEVICES    32
#define MAX_COLLISIONS 10 /* collisions that are described */
#define DEVICE_SIZE    16 /* "gpu:999999" */
#define STAMP_SIZE     56

typedef struct file_id {
    dev_t device;
    ino_t inode;
} file_id;

/* One file of an output, and what the journal says of the file that is now at its path. */
typedef struct batch_file {
    char *path;
    char stamp[STAMP_SIZE]; /* of the existing file; empty if there is none */
    bool foreign;           /* a batch made it from another recording */
    bool ours;              /* a batch made it from this recording */
    bool current;           /* `ours`, and neither the recording nor the config has changed since */
    bool from_gpu;
} batch_file;

typedef struct batch_task {
    char *input;
    char *problem; /* why the input cannot be read, if that is known already; the task then has no output */
    file_id id;
    int64_t size;        /* bytes */
    uint64_t input_hash; /* changes whenever the input does */
    uint64_t path_hash;  /* changes when the input moves */

    const char *name;            /* the output's path within the out-dir, or the input if there is no output */
    batch_file files[MAX_FILES]; /* files[0] is the file called `name` */
    int n_files;
    bool in_shard;
} batch_task;

/* A file that no output may replace. */
typedef struct guarded_file {
    file_id id;
    char *path;
} guarded_file;

typedef struct batch_plan {
    gsig_batch_params params; /* its `pipeline` and `reading` are copied to `options` */
    file_options options;
    gsig_coefficients *coefficients; /* NULL if they are the caller's */
    gsig_parsed_chain *parsed_chain; /* NULL if it is the caller's */
    char *prefix;                    /* the out-dir and a slash; NULL with the caller's own job */

    /* In order of name, with those that have a problem last; with the caller's own job, in the order given. */
    batch_task *tasks;
    size_t n_tasks;
    guarded_file *guarded;
    size_t n_guarded;
    int64_t ignored; /* entries of folders that were not taken */
    char *collisions[MAX_COLLISIONS];

    bool needs_gpu;       /* an operator of the chain has no code for the CPU */
    uint64_t config_hash; /* hash of all that changes the results, except the input and the device */
    char *kept_device;    /* the device list of the run being resumed, or NULL */
    char devices[MAX_DEVICES][DEVICE_SIZE];
    int n_devices;
    char device_list[MAX_DEVICES * DEVICE_SIZE]; /* `devices`, joined by commas */
    bool mixed_models;                           /* the GPUs differ in model, and so round differently */
} batch_plan;

static inline bool plan_on_gpu(const batch_plan *plan)
{
    return *plan->devices[0] == 'g';
}

static inline file_id id_of(const struct stat *st)
{
    return (file_id){ st->st_dev, st->st_ino };
}

static inline bool same_file(file_id a, file_id b)
{
    return a.device == b.device && a.inode == b.inode;
}

/* 64-bit FNV-1a. Journals store these hashes and shards depend on them, so the function can never change. */
#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text));
}

/* plan.c: plan_init() works out what the params alone decide, and plan_make() the tasks. The plan starts zeroed, and
 * must be freed even if either fails. */
gsig_status plan_init(batch_plan *plan, const gsig_batch_params *params);
gsig_status plan_make(batch_plan *plan);
void plan_free(batch_plan *plan);

/* names.c */
const char *name_extension(const char *path); /* with its dot, or empty */
bool name_is_recording(const char *path);
bool name_is_table(const char *path);
bool name_has_header(const char *path);

/* Sets `paths` to new strings: the main file of the recording at `path`, and its SigMF data file or NULL. */
gsig_status name_files(const char *path, char *paths[MAX_FILES]);

/* Names the task's output after `relative`, its input's path within the folder that was given. */
gsig_status name_output(const batch_plan *plan, const char *relative, batch_task *task);

/* Makes `path`, which is within the out-dir, the task's output. */
gsig_status name_set_output(const batch_plan *plan, const char *path, batch_task *task);

/* Puts the task in one of `count` buckets by its name alone. Each `seed` gives an independent split. */
int name_bucket(const batch_task *task, int seed, int count);

/* inputs.c */
gsig_status inputs_gather(batch_plan *plan);
batch_task *inputs_add_task(batch_plan *plan, const char *input); /* NULL if memory ran out */
gsig_status inputs_guard(batch_plan *plan, const char *path, const struct stat *st);
void inputs_free(batch_plan *plan);
void inputs_free_task(batch_task *task);

/* collisions.c: sorts the tasks, drops those given twice, and refuses outputs that would replace each other or
 * anything that is read. */
gsig_status collisions_check(batch_plan *plan);
batch_task *collisions_find(const batch_plan *plan, const char *name);

/* config_hash.c: parses the chain for all tasks, and reads its files. Only registered operators read theirs again. */
gsig_status config_hash_make(batch_plan *plan);

/* devices.c: devices_parse() leaves no devices for "auto", and devices_settle() then chooses. */
gsig_status devices_parse(batch_plan *plan, const char *list);
gsig_status devices_settle(batch_plan *plan);
gsig_status devices_estimate(const batch_plan *plan, double *work); /* the work by which "auto" chooses */

#endif

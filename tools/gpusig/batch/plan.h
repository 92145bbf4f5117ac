/* All that is worked out about a batch before anything is written. The workers only read it. */
#ifndef TOOLS_BATCH_PLAN_H
#define TOOLS_BATCH_PLAN_H

#include "batch/batch.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_HALVES  2 /* files that make one recording: a SigMF pair */
#define MAX_DEVICES 32
#define DEVICE_SIZE 16 /* "gpu:999999" */
#define STAMP_SIZE  56

typedef struct file_id {
    dev_t device;
    ino_t inode;
} file_id;

/* One file of an output, and what --resume found in its place. */
typedef struct batch_file {
    char *path;
    char stamp[STAMP_SIZE]; /* empty if there was nothing */
    bool foreign;           /* a record has that stamp, but another recording; */
    bool ours;              /* or it has this one, */
    bool current;           /* unchanged, and this recipe */
    bool from_gpu;
} batch_file;

typedef struct batch_task {
    char *input;
    char *problem; /* why the input cannot be read, if that is known already; it then has no output */
    file_id id;
    int64_t size;    /* bytes */
    uint64_t origin; /* changes whenever the input does */
    uint64_t place;  /* changes when it moves */

    const char *name;             /* the output's path within the out-dir, or else the input */
    batch_file files[MAX_HALVES]; /* the first has that name */
    int n_files;
    bool mine; /* it is in this shard */
} batch_task;

/* A file that no output may replace. */
typedef struct guarded_file {
    file_id id;
    char *path;
} guarded_file;

typedef struct batch_plan {
    const cli_common *common;
    gsig_pipeline_params *params; /* recipe_make() lends them the coefficients */
    gsig_coefficients *coefficients;
    const batch_flags *flags;
    int shard, n_shards; /* from 1 */
    char *prefix;        /* the out-dir and a slash */

    batch_task *tasks; /* in order of name once they are checked, with those that have a problem last */
    size_t n_tasks;
    guarded_file *guarded;
    size_t n_guarded;
    int64_t passed_over; /* entries of folders that were not taken */

    uint64_t recipe;   /* changes with whatever changes the results, but for the input and the device */
    char *kept_device; /* that of the run being resumed, or NULL */
    char devices[MAX_DEVICES][DEVICE_SIZE];
    int n_devices;
    bool unlike; /* the devices are of several models, which round differently */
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

/* 64-bit FNV-1a. The state stores these and shards are dealt by them, so the function can never change. */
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

/* plan.c: the first works out what the flags alone decide. The second does that and all the rest, but for settling the
 * devices. Free the plan whatever came of either. */
gsig_status plan_begin(batch_plan *plan);
gsig_status plan_make(batch_plan *plan);
void plan_free(batch_plan *plan);

/* names.c */
const char *name_extension(const char *path); /* with its dot, or empty */
bool name_is_recording(const char *path);
bool name_is_table(const char *path);
bool name_has_header(const char *path);
gsig_status name_check_type(const char *type);

/* Sets `halves` to new strings: the file that stands for the recording at `path`, and its other half or NULL. */
gsig_status name_halves(const char *path, char *halves[MAX_HALVES]);

/* Names the task's output after `relative`, its input's path within the folder that was given. */
gsig_status name_output(const batch_plan *plan, const char *relative, batch_task *task);

/* Deals the task to one of `count` hands by its name alone. Each `round` is a deal of its own. */
int name_deal(const batch_task *task, int round, int count);

/* inputs.c */
gsig_status inputs_gather(batch_plan *plan);
gsig_status inputs_guard(batch_plan *plan, const char *path, const struct stat *st);
void inputs_free(batch_plan *plan);
void task_free(batch_task *task);

/* collisions.c: sorts the tasks, drops those given twice, and refuses outputs that would replace each other or
 * anything that is read. */
gsig_status collisions_check(batch_plan *plan);
batch_task *collisions_find(const batch_plan *plan, const char *name);

/* recipe.c: reads the chain's files, which nothing in the batch reads again. */
gsig_status recipe_make(batch_plan *plan);

/* devices.c: the first leaves no devices for "auto", and the second then chooses. */
gsig_status devices_parse(batch_plan *plan, const char *list);
gsig_status devices_settle(batch_plan *plan);
gsig_status devices_estimate(const batch_plan *plan, double *work); /* by which "auto" chooses */
void devices_print(const batch_plan *plan, FILE *to);

#endif

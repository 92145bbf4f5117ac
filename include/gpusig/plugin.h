/* Operators of your own, and the shared objects that hold them. docs/plugins.md is the guide. */
#ifndef GPUSIG_PLUGIN_H
#define GPUSIG_PLUGIN_H

#include <gpusig/image.h>
#include <gpusig/op.h>

GSIG_BEGIN_DECLS

/* An option, which the library parses, checks and stores in the operator's state. */
typedef struct gsig_op_option {
    const char *name, *help;
    size_t offset; /* of its field: an int64_t (INT), double (REAL, HZ), bool, int (CHOICE) or const char * (TEXT) */
    const char *value;          /* the default, as a chain spells it; NULL makes it required, or a bool false */
    double min, max;            /* of a number; both 0 for no limits */
    const char *const *choices; /* ended by NULL; the field holds the index */
    gsig_option_type type;
    bool allows_auto; /* a number that is never negative also takes "auto", as GSIG_AUTO */
    bool is_file;     /* text that names a file which the operator reads, so no output may replace it */
} gsig_op_option;

/* The row for the field of the same name: GSIG_OP_OPTION(my_state, level, .type = GSIG_OPTION_REAL, .value = "1"). */
#define GSIG_OP_OPTION(state_type, field, ...)                                                                         \
    {                                                                                                                  \
        .name = #field, .offset = offsetof(state_type, field), __VA_ARGS__                                             \
    }

/* One use of an operator, as its callbacks see it. */
typedef struct gsig_op_instance {
    void *state; /* state_size bytes: the options, and otherwise zeros. Texts live as long as the instance. */
    void *user;  /* the descriptor's */
    const gsig_format *in;

    /* For plan() to change. */
    gsig_format *out; /* a copy of `in`: the rate, channels and dtype of samples, or the size and pixels of images */
    int64_t latency;  /* the most frames of samples that it holds back; GSIG_UNKNOWN gives nothing before the drain */
    int64_t tail;     /* frames of samples that it adds to the end of its output, as a reverb does */
    int halo;         /* rows below an output row that decide it, or GSIG_WHOLE_FRAME; the rows above are all there */
    double work;      /* seconds of one CPU core for a frame of input, by which "auto" chooses a device */

    /* From start() on. */
    bool on_gpu;      /* the GPU's callback runs, on device memory; else the CPU's, on host memory */
    void *stream;     /* on a GPU, the cudaStream_t for all of its work; that GPU is current during each callback */
    int64_t position; /* frames of input since the last reset, before this call */
} gsig_op_instance;

#define GSIG_WHOLE_FRAME GSIG_MAX_IMAGE_SIDE

/* In a set of gsig_dtype or gsig_pixels values. */
#define GSIG_BIT(value) (1U << (value))

/* Makes output from a block of samples, which is never empty. n frames of input are due to give
 * ceil(n x out rate / in rate) frames in all, and out->frames is already the number that this block adds to what is
 * due. An operator with a latency may lower it. */
typedef gsig_status gsig_process_fn(gsig_op_instance *self, const gsig_block *in, gsig_block *out);

/* Makes the rows of `out` from `begin` to before `end`. Calls go down a frame from its top, and both bounds are even,
 * unless `end` is the height. An operator that changes the height gets whole frames. */
typedef gsig_status gsig_rows_fn(gsig_op_instance *self, const gsig_image *in, const gsig_image *out, int begin,
                                 int end);

/* A callback fails by returning gsig_fail(). One instance's callbacks run one at a time, though not always on one
 * thread; different instances run at once. Those for the GPU queue their work on self->stream and need not wait. */
typedef struct gsig_op_descriptor {
    size_t struct_size;
    const char *name; /* letters, digits and underscores, as are the names of options and choices */
    const char *summary;
    const gsig_op_option *options; /* up to 64, ended by a row with no name; NULL for none */
    size_t state_size;
    void *user;

    /* For samples or for images, on one device or both. With no callback for the GPU, data goes to the host and back
     * around the CPU's. With none for the CPU, "auto" takes a GPU, and the CPU fails with GSIG_ERROR_NO_DEVICE. */
    gsig_process_fn *process_cpu, *process_gpu;
    gsig_rows_fn *rows_cpu, *rows_gpu;

    /* What the callbacks take. Other input is converted to the nearest of these, and the output is converted back to
     * the stream's precision, layout or pixel format. Complex samples never become real. */
    unsigned dtypes; /* a set of floating-point types, by GSIG_BIT() */
    unsigned pixels; /* a set of pixel formats; 0 for all */
    gsig_layout layout;

    unsigned traits; /* gsig_op_trait bits: each change that plan() may make to the format must be among them */

    /* For samples: each channel of the output depends on one of the input, the same one or, if it makes k channels of
     * each, channel / k. Without this promise it has GSIG_OP_MIXES_CHANNELS, and a gap in one channel shows in all. */
    bool per_channel;

    /* The rest may be NULL. */
    gsig_status (*plan)(gsig_op_instance *self);  /* checks the options against self->in, with no device */
    gsig_status (*start)(gsig_op_instance *self); /* allocates; a reset follows */

    /* Forgets the stream. Without it, the state is put back as start() left it. */
    gsig_status (*reset)(gsig_op_instance *self);

    /* After the last block, makes the next out->frames of those that were held back and then of the tail, on either
     * device. */
    gsig_status (*drain)(gsig_op_instance *self, gsig_block *out);

    /* Frees what plan() and start() got, however far they went. All queued work is done by then. */
    void (*destroy)(gsig_op_instance *self);
} gsig_op_descriptor;

#define GSIG_OP_DESCRIPTOR_DEFAULTS .struct_size = sizeof(gsig_op_descriptor), .dtypes = GSIG_BIT(GSIG_FLOAT32)
#define GSIG_OP_DESCRIPTOR(...)     ((gsig_op_descriptor){ GSIG_OP_DESCRIPTOR_DEFAULTS, __VA_ARGS__ })

/* Adds an operator to those that chains and gsig_op_create() know, for the life of the process. Thread-safe.
 * The descriptor need only live for the call; what it points to must never change or go away. */
GSIG_API gsig_status gsig_op_register(const gsig_op_descriptor *descriptor);

/* For start(): memory where the callbacks run, which is freed with the instance. That of gsig_op_alloc() is zeroed at
 * each reset, so it suits a filter's state; that of gsig_op_upload() is a copy of `data`, which resets leave alone. */
GSIG_API gsig_status gsig_op_alloc(gsig_op_instance *self, size_t size, void **memory);
GSIG_API gsig_status gsig_op_upload(gsig_op_instance *self, const void *data, size_t size, void **memory);

/* A plugin is a shared object that has one GSIG_PLUGIN(function), where `gsig_status function(void)` registers its
 * operators. A library refuses a plugin that was built for a higher GSIG_PLUGIN_ABI than its own. */
#define GSIG_PLUGIN_ABI 1

typedef struct gsig_plugin {
    int abi;
    gsig_status (*init)(void);
} gsig_plugin;

#define GSIG_PLUGIN(function)                                                                                          \
    GSIG_BEGIN_DECLS                                                                                                   \
    extern GSIG_API const gsig_plugin gsig_plugin_entry;                                                               \
    const gsig_plugin gsig_plugin_entry = { GSIG_PLUGIN_ABI, function };                                               \
    GSIG_END_DECLS

/* Loads a plugin, or each *.so in a folder. Plugins are never unloaded, and loading one again only repeats its first
 * result. A plugin that fails adds no operators. Thread-safe.
 *
 * NULL stands for the absolute paths, parted by colons, in GPUSIG_PLUGIN_PATH. The library loads those itself when it
 * first looks for an operator, and if one of them fails, so does every search by name. */
GSIG_API gsig_status gsig_plugin_load(const char *path);

GSIG_END_DECLS

#endif

/* Decides which of a source's channels go through the chain, which bypass it, and what the output calls them. */
#ifndef PIPELINE_STREAM_ROUTING_H
#define PIPELINE_STREAM_ROUTING_H

#include "io/sink/processing.h"
#include "io/source/source.h"
#include "io/writer.h"

/* Zero-initialise, and call routing_free() even after a failure. */
typedef struct routing {
    gsig_source *source; /* NULL for a gsig_stream */
    source_frames all;

    /* Set by routing_find_signals(). */
    gsig_format input; /* the chain's input */
    int *signals;      /* for each channel of `input`, its index in `all` */
    bool signalless;   /* no signals: the chain gets any one channel, only to count the output's frames */

    /* Set by routing_plan(). */
    gsig_format filtered;     /* the chain's output */
    gsig_format output;       /* `filtered` with the carried channels added */
    writer_channel *channels; /* of `output` */
    char **texts;             /* for each output channel, its new name or unit from the chain, or NULL */
} routing;

gsig_status routing_find_signals(routing *r, gsig_source *source);

/* Lays out the output's channels, once the chain is planned. `name` is the output's name. */
gsig_status routing_plan(routing *r, const gsig_format *filtered, const processing *done, const container *c,
                         const char *name);

/*
 * routing_find_signals() and routing_plan() for a gsig_stream, which has no source and carries every channel that is
 * not a signal. `channels` are borrowed.
 */
gsig_status routing_from_roles(routing *r, const gsig_format *all, const struct reader_channel *channels);
gsig_status routing_carry_rest(routing *r, const gsig_format *filtered);

/* Whether the chain takes and gives whole frames, so that nothing need be split off or merged. */
bool routing_is_direct(const routing *r);

/* Maps a channel of the chain's input to its index in the source's format. Not for a gsig_stream. */
int routing_source_channel(const routing *r, int signal);

writer_part routing_part(const routing *r);
/* Once the output is planned: fails if the chain makes the output outlast a carried channel. */
gsig_status routing_check_tail(const routing *r, const gsig_op *chain);

void routing_free(routing *r);

#endif

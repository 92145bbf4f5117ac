/* The end of an output: giving the file its name, keeping it as a partial file, or discarding it. */
#include "io/sink/output_state.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static gsig_status send_spool(gsig_output *o)
{
    char buffer[1 << 16];
    for (ssize_t n; (n = read(o->fd, buffer, sizeof(buffer)));) {
        if (n < 0)
            return fail_spool(o->name);
        if (!file_write(o->pipe, -1, buffer, (size_t)n))
            return fail_errno(o->name);
    }
    return GSIG_OK;
}

static int link_nameless(const gsig_output *o, const char *path)
{
    return linkat(AT_FDCWD, o->fd_path, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

/* Network file systems report a failed write only on a close. Without the flush, a power cut could leave an empty file
 * in place of the old one. */
static gsig_status prepare_commit(const gsig_output *o)
{
    TRY(check_open(o));
    if (!o->target[0])
        return GSIG_OK;
    const bool replaces = o->overwrite && !access(o->target, F_OK);
    if (close(fcntl(o->fd, F_DUPFD_CLOEXEC, 0)) || (replaces && fsync(o->fd) && errno != EINVAL))
        return fail_errno(o->name);
    if (!replaces || !o->live || !live_was_cut(o->live))
        return GSIG_OK;
    live_drop_backup(o->live);
    return FAIL(GSIG_ERROR_IO, "%s: the file was not replaced, since the input was cut short", o->name);
}

static gsig_status put_in_place(gsig_output *o)
{
    /* Unlike rename(), a link never replaces a file, even one that appeared a moment ago. */
    const char *named = o->partial ? o->partial : o->temp.path;
    if (!(named ? link(named, o->target) : link_nameless(o, o->target)))
        return GSIG_OK;
    if (!o->overwrite && !access(o->target, F_OK))
        return fail_exists(o);
    if (!named) {
        TRY(temp_name_make(&o->temp, o->folder));
        named = o->temp.path;
        if (!named || link_nameless(o, named))
            return fail_errno(o->name);
    }
    if (rename(named, o->target))
        return fail_errno(o->name);
    free(o->partial); /* the name is free for another process */
    o->partial = NULL;
    return GSIG_OK;
}

static void remove_partial(gsig_output *o)
{
    if (o->partial && !o->keep_partial)
        unlink(o->partial);
    free(o->partial);
    o->partial = NULL;
}

static void let_go(gsig_output *o)
{
    temp_name_release(&o->temp);
    if (o->fd >= 0)
        close(o->fd);
    if (o->pipe >= 0)
        close(o->pipe);
    o->fd = o->pipe = -1;
}

static gsig_status commit_alone(gsig_output *o)
{
    gsig_status status = GSIG_OK;
    if (o->target[0])
        status = put_in_place(o);
    else if (o->pipe >= 0)
        status = send_spool(o);
    else if (o->origin >= 0)
        lseek(o->fd, o->origin + o->size, SEEK_SET); /* for whoever writes to standard output next */
    o->failed = status;
    o->committed = !status;
    let_go(o);
    return status;
}

void output_watch(gsig_output *output, const atomic_bool *cancelled)
{
    output->cancelled = cancelled;
}

gsig_status gsig_output_commit(gsig_output *o)
{
    gsig_output *companion = o->companion;
    TRY(check_open(o));
    gsig_status status = prepare_commit(o);
    if (!status && companion)
        status = prepare_commit(companion);
    if (!status)
        status = check_open(o); /* the job may have been cancelled during the flush */
    if (!status && companion)
        status = commit_alone(companion);
    if (!status)
        status = commit_alone(o);
    if (status && companion && companion->committed && companion->target[0] && !companion->replaces)
        unlink(companion->target);
    for (gsig_output *each = o; each && !status; each = each->companion)
        remove_partial(each);
    if (!status && o->live)
        live_drop_backup(o->live);
    o->failed = status;
    return status;
}

gsig_status output_keep_partial(gsig_output *output, gsig_status status)
{
    if (!output || !output->partial || (!output->size && !output->companion))
        return status;
    for (gsig_output *each = output; each; each = each->companion)
        each->keep_partial = true;
    return FAIL(status, "%s; the result so far is in %s", gsig_last_error(), output->partial);
}

void gsig_output_close(gsig_output *output)
{
    while (output) {
        gsig_output *companion = output->companion;
        let_go(output);
        remove_partial(output);
        free(output->name);
        free(output->input);
        processing_free(&output->processing);
        free(output);
        output = companion;
    }
}

void gsig_output_discard_all(void)
{
    temp_names_remove_all();
}

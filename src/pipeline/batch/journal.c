/* A record is added after its files are flushed and before they take their names, and none is ever removed. So after a
 * kill or a power cut, each file that was named is whole and has a record, and a record whose file never arrived
 * matches nothing. */
#include "pipeline/batch/journal.h"
#include "core/file.h"
#include "util/text_stream.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define MAGIC   "gpusig-batch "
#define VERSION 1
#define HEADER  MAGIC "1\n"
#define DIGITS  16 /* of a hash */

typedef struct record {
    const char *device;
    uint64_t config_hash, input_hash, path_hash;
    const char *stamps[MAX_FILES];
    char *name;
} record;

void journal_stamp(const struct stat *st, char stamp[STAMP_SIZE])
{
    snprintf(stamp, STAMP_SIZE, "%jd@%jd.%09ld", (intmax_t)st->st_size, (intmax_t)st->st_mtim.tv_sec,
             st->st_mtim.tv_nsec);
}

/* Sets `*size` to the bytes of the header that are there; a run may have been killed as it began the file. */
static gsig_status check_header(int fd, const char *path, size_t *size)
{
    char text[32] = "";
    const ssize_t got = pread(fd, text, sizeof(text) - 1, 0);
    if (got < 0)
        return fail_errno(path);
    *size = (size_t)got < strlen(HEADER) ? (size_t)got : strlen(HEADER);
    if (!memcmp(text, HEADER, *size))
        return GSIG_OK;
    const long version = strncmp(text, MAGIC, strlen(MAGIC)) != 0 ? 0 : strtol(text + strlen(MAGIC), NULL, 10);
    if (version > VERSION)
        return FAIL(GSIG_ERROR_UNSUPPORTED, "%s: a newer gpusig wrote this, in version %ld; this one knows %d", path,
                    version, VERSION);
    return FAIL(GSIG_ERROR_DATA, "%s: this is not the journal of a batch; move it away", path);
}

static void unescape(char *name)
{
    char *to = name;
    for (const char *c = name; *c; c++) {
        if (*c == '\\' && c[1])
            *to++ = *++c == 'n' ? '\n' : '\\';
        else
            *to++ = *c;
    }
    *to = 0;
}

/* False if the line is torn or damaged. */
static bool parse_record(char *line, record *r)
{
    line[strcspn(line, "\n")] = 0;
    char *fields[6];
    const size_t length = strlen(line);
    if (length <= DIGITS || strtoull(line, NULL, 16) != hash_text(HASH_START, line + DIGITS + 1))
        return false;
    for (int i = 0; i < COUNT(fields); i++)
        fields[i] = strsep(&line, " ");
    if (!line)
        return false;
    *r = (record){ .device = fields[1],
                   .config_hash = strtoull(fields[2], NULL, 16),
                   .input_hash = strtoull(fields[3], NULL, 16),
                   .path_hash = strtoull(fields[4], NULL, 16),
                   .name = line };
    for (int i = 0; i < MAX_FILES; i++)
        r->stamps[i] = strsep(&fields[5], ",");
    unescape(r->name);
    return true;
}

static gsig_status apply_record(batch_plan *plan, const record *r)
{
    batch_task *task = collisions_find(plan, r->name);
    bool present = false;
    for (int i = 0; task && i < task->n_files; i++) {
        batch_file *file = &task->files[i];
        if (!r->stamps[i] || strcmp(r->stamps[i], file->stamp) != 0)
            continue;
        if (r->input_hash != task->input_hash && r->path_hash != task->path_hash) {
            file->foreign = true;
            continue;
        }
        /* With a coarse clock, two versions of a file can share a stamp; the version on disk is then unknown. */
        const bool from_gpu = *r->device == 'g',
                   current = r->config_hash == plan->config_hash && r->input_hash == task->input_hash;
        file->current = current && (!file->ours || (file->current && file->from_gpu == from_gpu));
        file->from_gpu = from_gpu;
        file->ours = present = true;
    }
    if (!task || (plan->kept_device && !present))
        return GSIG_OK;
    free(plan->kept_device);
    plan->kept_device = strdup(r->device);
    return plan->kept_device ? GSIG_OK : fail_memory();
}

static gsig_status read_records(batch_plan *plan, FILE *file, const char *path)
{
    char *line = NULL;
    size_t room = 0, header;
    gsig_status status = check_header(fileno(file), path, &header);
    for (record r; !status && getline(&line, &room, file) > 0 && !ferror(file);)
        if (parse_record(line, &r))
            status = apply_record(plan, &r);
    if (!status && !feof(file))
        status = fail_errno(path);
    free(line);
    return status;
}

static gsig_status load_file(batch_plan *plan, const char *name)
{
    char *path;
    if (asprintf(&path, "%s%s", plan->prefix, name) < 0)
        return fail_memory();
    FILE *file = fopen(path, "re");
    const gsig_status status = file ? read_records(plan, file, path) : fail_errno(path);
    if (file)
        fclose(file);
    free(path);
    return status;
}

static int is_journal(const struct dirent *entry)
{
    return !strncmp(entry->d_name, JOURNAL_NAME, strlen(JOURNAL_NAME)) &&
           strchr(".", entry->d_name[strlen(JOURNAL_NAME)]);
}

void journal_look(batch_task *task)
{
    struct stat st;
    for (batch_file *file = task->files; file < task->files + task->n_files; file++) {
        *file = (batch_file){ .path = file->path };
        if (!stat(file->path, &st))
            journal_stamp(&st, file->stamp);
    }
}

gsig_status journal_load(batch_plan *plan)
{
    /* Stamp the files first: another run may be in progress, and it records a file before renaming it. */
    for (size_t i = 0; i < plan->n_tasks; i++)
        journal_look(&plan->tasks[i]);

    struct dirent **entries;
    const int count = scandir(plan->prefix, &entries, is_journal, alphasort);
    if (count < 0)
        return errno == ENOENT ? GSIG_OK : fail_errno(plan->params.out_dir);
    gsig_status status = GSIG_OK;
    for (int i = 0; i < count; i++) {
        status = status ? status : load_file(plan, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return status;
}

bool journal_is_current(const batch_plan *plan, const batch_task *task)
{
    for (const batch_file *file = task->files; file < task->files + task->n_files; file++)
        if (!file->current || file->from_gpu != plan_on_gpu(plan))
            return false;
    return task->n_files > 0;
}

static gsig_status write_all(const batch_journal *journal, const char *text, size_t size)
{
    return file_write(journal->fd, -1, text, size) ? GSIG_OK : fail_errno(journal->path);
}

static gsig_status complete_header(const batch_journal *journal)
{
    size_t size = 0;
    TRY(check_header(journal->fd, journal->path, &size));
    return write_all(journal, &HEADER[size], strlen(HEADER) - size);
}

/* A file system without locks relies on O_APPEND alone. */
void journal_lock(const batch_journal *journal)
{
    flock(journal->fd, LOCK_EX);
}

void journal_unlock(const batch_journal *journal)
{
    flock(journal->fd, LOCK_UN);
}

gsig_status journal_open(batch_journal *journal, const batch_plan *plan, const char *machine)
{
    *journal = (batch_journal){ .plan = plan, .fd = -1 };
    char shard[80] = "", *path;
    if (machine)
        snprintf(shard, sizeof(shard), ".on-%s", machine);
    else if (plan->params.shards > 1)
        snprintf(shard, sizeof(shard), ".%" PRId64 "-of-%" PRId64, plan->params.shard, plan->params.shards);
    if (asprintf(&path, "%s" JOURNAL_NAME "%s", plan->prefix, shard) < 0)
        return fail_memory();
    journal->path = path;
    journal->fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (journal->fd < 0)
        return fail_errno(path);
    journal_lock(journal);
    const gsig_status status = complete_header(journal);
    journal_unlock(journal);
    return status ? status : temp_list_open(&journal->temps, plan);
}

void journal_close(batch_journal *journal)
{
    if (journal->path && journal->fd >= 0)
        close(journal->fd);
    free(journal->path);
    temp_list_close(&journal->temps);
    *journal = (batch_journal){ 0 };
}

/* Prints a task's journal record, leaving room for the checksum. */
static void print_record(FILE *to, const batch_plan *plan, const batch_task *task, char stamps[][STAMP_SIZE])
{
    fprintf(to, "\n%*s %s", DIGITS, "", plan->device_list);
    fprintf(to, " %016" PRIx64 " %016" PRIx64 " %016" PRIx64, plan->config_hash, task->input_hash, task->path_hash);
    for (int i = 0; i < task->n_files; i++)
        fprintf(to, "%c%s", i ? ',' : ' ', stamps[i]);
    fputc(' ', to);
    for (const char *c = task->name; *c; c++) {
        if (*c == '\\' || *c == '\n')
            fputc('\\', to);
        fputc(*c == '\n' ? 'n' : *c, to);
    }
    fputc('\n', to);
}

/* `text` starts with a line end, which is written only to close a torn record. */
static gsig_status append(batch_journal *journal, const char *text, size_t size)
{
    char last;
    const bool whole = pread(journal->fd, &last, 1, lseek(journal->fd, 0, SEEK_END) - 1) == 1 && last == '\n';
    return write_all(journal, text + whole, size - whole);
}

gsig_status journal_add(batch_journal *journal, const batch_task *task, char stamps[][STAMP_SIZE])
{
    char *text;
    size_t size;
    FILE *to = text_stream_open(&text, &size);
    if (!to)
        return fail_memory();
    print_record(to, journal->plan, task, stamps);
    const bool failed = ferror(to);
    gsig_status status = fclose(to) || failed ? fail_memory() : GSIG_OK;
    if (!status) {
        char check[DIGITS + 1];
        snprintf(check, sizeof(check), "%016" PRIx64, hash_bytes(HASH_START, text + DIGITS + 2, size - DIGITS - 3));
        memcpy(text + 1, check, DIGITS);
        status = append(journal, text, size);
    }
    free(text);
    return status;
}

gsig_status journal_flush(const batch_journal *journal)
{
    return fdatasync(journal->fd) && errno != EINVAL ? fail_errno(journal->path) : GSIG_OK;
}

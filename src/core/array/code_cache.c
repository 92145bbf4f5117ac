/* A file is named by the hash of its key, which holds everything that decides the code. The file holds a hash of what
 * follows, the key, the symbol with its NUL, and the image; so a collision or a damaged file is only a miss. */
#include "core/array/code_cache.h"
#include "util/text_stream.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HASH_START 0xcbf29ce484222325

typedef struct bytes {
    char *data;
    size_t size;
} bytes;

/* FNV-1a. */
static uint64_t hash(uint64_t state, const char *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        state = (state ^ (uint8_t)data[i]) * 0x100000001b3;
    return state;
}

static bool make_key(const program_source *source, int version, bytes *key)
{
    FILE *text = text_stream_open(&key->data, &key->size);
    if (!text)
        return false;
    fprintf(text, "gpusig-kernel 1, NVRTC %d, sm_%d\n%s%c%s%c", version, source->capability, source->name, 0,
            source->text, 0);
    for (const char *const *option = source->options; *option; option++)
        fprintf(text, "-%s%c", *option, 0);
    fputc(0, text);
    const bool written = !ferror(text);
    return !fclose(text) && written;
}

static bool make_path(bytes key, char path[PATH_MAX])
{
    const char *own = secure_getenv("GPUSIG_CACHE_DIR"), *shared = secure_getenv("XDG_CACHE_HOME");
    const bool has_shared = shared && *shared == '/';
    const char *root = own          ? own
                       : has_shared ? shared
                                    : secure_getenv("HOME"),
               *folder = own          ? ""
                         : has_shared ? "/gpusig"
                                      : "/.cache/gpusig";
    return root && *root &&
           snprintf(path, PATH_MAX, "%s%s/%016" PRIx64 ".kernel", root, folder, hash(HASH_START, key.data, key.size)) <
               PATH_MAX;
}

/* Only a file of the user's own is trusted to be run. */
static bytes read_file(const char *path)
{
    bytes file = { 0 };
    struct stat is;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return file;
    if (!fstat(fd, &is) && S_ISREG(is.st_mode) && is.st_uid == geteuid() &&
        (file.data = malloc((size_t)is.st_size + 1)))
        file.size = read(fd, file.data, (size_t)is.st_size) == is.st_size ? (size_t)is.st_size : 0;
    close(fd);
    return file;
}

static bool unpack(bytes file, bytes key, program_code *code)
{
    uint64_t sum;
    if (file.size <= sizeof(sum) + key.size)
        return false;
    memcpy(&sum, file.data, sizeof(sum));
    const char *body = file.data + sizeof(sum), *symbol = body + key.size, *end = file.data + file.size;
    const char *image = symbol + strnlen(symbol, (size_t)(end - symbol)) + 1;
    if (sum != hash(HASH_START, body, (size_t)(end - body)) || memcmp(body, key.data, key.size) != 0 || image >= end)
        return false;
    *code = (program_code){ .symbol = strdup(symbol),
                            .image = malloc((size_t)(end - image)),
                            .size = (size_t)(end - image) };
    if (code->symbol && code->image)
        memcpy(code->image, image, code->size);
    else
        code_free(code);
    return code->image;
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
}

static void save(char *path, bytes key, const program_code *code)
{
    uint64_t sum = HASH_START;
    const bytes parts[] = {
        { (char *)&sum, sizeof(sum) }, key, { code->symbol, strlen(code->symbol) + 1 }, { code->image, code->size }
    };
    for (int i = 1; i < COUNT(parts); i++)
        sum = hash(sum, parts[i].data, parts[i].size);

    char draft[PATH_MAX + 8];
    snprintf(draft, sizeof(draft), "%s.XXXXXX", path);
    make_folders(path);
    const int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return;
    bool written = true;
    for (int i = 0; written && i < COUNT(parts); i++)
        written = write(fd, parts[i].data, parts[i].size) == (ssize_t)parts[i].size;
    if (close(fd) || !written || rename(draft, path))
        unlink(draft);
}

gsig_status code_get(const backend *on, const program_source *source, program_code *code)
{
    int version;
    char path[PATH_MAX];
    bytes key = { 0 };
    *code = (program_code){ 0 };
    TRY(on->compiler_version(&version));

    /* An included header could change without changing the key. */
    const bool cached = !strstr(source->text, "#include") && make_key(source, version, &key) && make_path(key, path);
    const bytes file = cached ? read_file(path) : (bytes){ 0 };
    const bool found = cached && unpack(file, key, code);
    const gsig_status status = found ? GSIG_OK : on->compile(source, code);
    if (cached && !found && !status)
        save(path, key, code);
    free(file.data);
    free(key.data);
    return status;
}

void code_free(program_code *code)
{
    free(code->symbol);
    free(code->image);
    free(code->log);
    *code = (program_code){ 0 };
}

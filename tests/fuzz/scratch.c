/* From a target's input to files. Between inputs the current folder is libFuzzer's own. */
#include "fuzz.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static char folder[PATH_MAX];
static int outside = -1;

static void remove_folder(void)
{
    rmdir(folder);
}

static void make_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof(folder), "%s/gpusig-fuzz-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
    outside = open(".", O_PATH | O_CLOEXEC);
    REQUIRE(outside >= 0 && mkdtemp(folder) && !atexit(remove_folder));
}

void scratch_write(const char *name, const void *data, size_t size)
{
    if (!*folder)
        make_folder();
    REQUIRE(!chdir(folder));
    const int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    REQUIRE(fd >= 0 && write(fd, data, size) == (ssize_t)size && !close(fd));
}

void scratch_leave(void)
{
    DIR *files = opendir(folder);
    REQUIRE(files);
    for (const struct dirent *file; (file = readdir(files));)
        REQUIRE(file->d_name[0] == '.' || !unlinkat(dirfd(files), file->d_name, 0));
    closedir(files);
    REQUIRE(!fchdir(outside));
}

char *take_text(const uint8_t **data, size_t *size)
{
    char *text = strndup((const char *)*data, *size);
    REQUIRE(text);
    const size_t length = strlen(text), taken = length + (length < *size);
    *data += taken;
    *size -= taken;
    return text;
}

/* Preloaded into a program, this stops it just before main() and forks it once for each request, so that its libraries
 * are loaded only once. forking.py is the client.
 *
 * Standard input is a packet socket. A request carries three file descriptors, and strings that each end in a NUL: the
 * working folder, assignments to the environment, an empty string, and the arguments. The reply is wait()'s status. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 3, MAX_REQUEST = 1 << 16, TIMEOUT_SECONDS = 120, SERVER_FAILED = 125 };

typedef int main_fn(int argc, char **argv, char **environment);

static main_fn *program_main;
static char request[MAX_REQUEST];
static char *arguments[MAX_REQUEST];

/* The size of the next request, or 0 once the client has gone. */
static size_t receive(int streams[STREAMS])
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(STREAMS * sizeof(int))];
    struct iovec text = { request, sizeof(request) };
    struct msghdr message = {
        .msg_iov = &text, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof(control)
    };
    const ssize_t size = recvmsg(STDIN_FILENO, &message, 0);
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (size <= 0 || !header || message.msg_flags & (MSG_TRUNC | MSG_CTRUNC))
        return 0;
    memcpy(streams, CMSG_DATA(header), STREAMS * sizeof(int));
    return (size_t)size;
}

static int run_request(size_t size, const int streams[STREAMS])
{
    for (int i = 0; i < STREAMS; i++)
        if (dup2(streams[i], i) < 0 || close(streams[i]))
            return SERVER_FAILED;
    if (chdir(request))
        return SERVER_FAILED;
    char *word = request + strlen(request) + 1;
    for (; *word; word += strlen(word) + 1)
        putenv(word);
    int count = 0;
    for (word++; word < request + size; word += strlen(word) + 1)
        arguments[count++] = word;
    alarm(TIMEOUT_SECONDS);
    return program_main(count, arguments, environ);
}

/* The server's own arguments are libraries that the program would load later. */
static int serve(int argc, char **argv, char **environment)
{
    (void)environment;
    unsetenv("LD_PRELOAD");
    for (int i = 1; i < argc; i++)
        if (!dlopen(argv[i], RTLD_LAZY | RTLD_LOCAL))
            _exit(SERVER_FAILED);

    int streams[STREAMS], status;
    for (size_t size; (size = receive(streams));) {
        const pid_t child = fork();
        if (child == 0)
            return run_request(size, streams);
        for (int i = 0; i < STREAMS; i++)
            close(streams[i]);
        if (child < 0 || waitpid(child, &status, 0) < 0 || send(STDIN_FILENO, &status, sizeof(status), 0) < 0)
            _exit(SERVER_FAILED);
    }
    _exit(0);
}

typedef int start_fn(main_fn *entry, int argc, char **argv, void *init, void *fini, void *loader_fini, void *stack);
__attribute__((visibility("default"))) start_fn __libc_start_main;

int __libc_start_main(main_fn *entry, int argc, char **argv, void *init, void *fini, void *loader_fini, void *stack)
{
    start_fn *start = dlsym(RTLD_NEXT, "__libc_start_main");
    program_main = entry;
    return start(serve, argc, argv, init, fini, loader_fini, stack);
}

#include "fault.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

__attribute__((weak)) void __sanitizer_print_stack_trace(void);

static atomic_int armed = FAULT_KINDS;
static atomic_long calls, first, last;

void fault_arm(fault_kind kind, long nth, bool lasting)
{
    calls = 0;
    first = nth;
    last = lasting ? LONG_MAX : nth;
    armed = (int)kind;
}

bool fault_disarm(void)
{
    armed = FAULT_KINDS;
    return calls >= first;
}

static void leave_mark(void)
{
    const char *mark = getenv("FAULT_MARK");
    if (mark)
        mknod(mark, S_IFREG | 0600, 0);
    if (getenv("FAULT_TRACE") && __sanitizer_print_stack_trace)
        __sanitizer_print_stack_trace();
}

bool fault_strikes(fault_kind kind)
{
    static const int causes[] = { [FAULT_MEMORY] = ENOMEM, [FAULT_READ] = EIO, [FAULT_WRITE] = ENOSPC };
    if ((int)kind != armed)
        return false;
    const long call = ++calls;
    if (call < first || call > last)
        return false;
    if (call == first)
        leave_mark();
    errno = causes[kind];
    return true;
}

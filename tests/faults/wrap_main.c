/* Arms the command from its environment, once the constructors of static libraries have run.
 * FAULT is "KIND NTH LASTING", in numbers. */
#include "fault.h"

#include <stdlib.h>

int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);
int __wrap_main(int argc, char **argv)
{
    char *text = getenv("FAULT");
    if (text) {
        const long kind = strtol(text, &text, 10);
        const long nth = strtol(text, &text, 10);
        fault_arm((fault_kind)kind, nth, strtol(text, NULL, 10));
    }
    const int code = __real_main(argc, argv);
    fault_disarm();
    return code;
}

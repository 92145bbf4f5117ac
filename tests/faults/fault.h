/* Makes one chosen call fail. The linker's --wrap sends gpusig's own calls through here, and no other library's. */
#ifndef TESTS_FAULTS_FAULT_H
#define TESTS_FAULTS_FAULT_H

#include <stdbool.h>

typedef enum fault_kind {
    FAULT_MEMORY, /* allocating, or starting a thread */
    FAULT_READ,   /* reading, or opening to read */
    FAULT_WRITE,  /* writing, or making or naming a file */
    FAULT_KINDS
} fault_kind;

/* Call number `nth` of this kind fails, counting from 1 over all threads; if `lasting`, so does every later one.
 * When it strikes, the file that $FAULT_MARK names is made, and with $FAULT_TRACE a sanitized build prints the stack.
 */
void fault_arm(fault_kind kind, long nth, bool lasting);

/* Whether the fault struck. */
bool fault_disarm(void);

/* Counts a call, and says whether it is to fail, with errno set. The FFmpeg module's wrappers call it too. */
__attribute__((visibility("default"))) bool fault_strikes(fault_kind kind);

/* Defines the wrapper of `name`. CMakeLists.txt finds the names by this macro's. */
#define WRAP(name, kind, failure, type, parameters, ...)                                                               \
    type __real_##name parameters;                                                                                     \
    type __wrap_##name parameters;                                                                                     \
    type __wrap_##name parameters                                                                                      \
    {                                                                                                                  \
        return fault_strikes(kind) ? (failure) : __real_##name(__VA_ARGS__);                                           \
    }

#endif

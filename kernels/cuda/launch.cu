/* CUDA loads a kernel at its first launch. If the device has no room for it then, the runtime may keep that failure
 * for the life of the process. So a first launch is refused while the device is full, and can be tried again. */
#include "kernels/cuda/launch.cuh"

#include <atomic>

namespace
{

constexpr size_t ROOM_TO_LOAD = 8 << 20; /* bytes */
constexpr size_t SLOTS = 8191;           /* a prime; more than the kernels times the GPUs of a machine */

/* A hash set of the kernels that have been launched on each device. */
std::atomic<uint64_t> launched[SLOTS];

} // namespace

int launch_allowed(const void *kernel, int device)
{
    const uint64_t key = uint64_t(reinterpret_cast<uintptr_t>(kernel)) | uint64_t(device) << 56;
    for (size_t i = 0, slot = key % SLOTS; i < SLOTS; i++, slot = (slot + 1) % SLOTS) {
        uint64_t held = launched[slot].load(std::memory_order_relaxed);
        if (held == key)
            break;
        if (held)
            continue;
        size_t available, total;
        if (const cudaError_t error = cudaMemGetInfo(&available, &total))
            return error;
        if (available < ROOM_TO_LOAD)
            return cudaErrorMemoryAllocation;
        launched[slot].compare_exchange_strong(held, key); /* if another thread won, this is only checked again */
        break;
    }
    return 0;
}

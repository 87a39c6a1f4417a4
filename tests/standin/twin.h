/* A twin is a GPU image, translated so that the host can run it. This is what it calls, and what
 * it must define. ptx_twin.py and amd_twin.py write code against it, so they repeat its numbers. */
#ifndef TESTS_STANDIN_TWIN_H
#define TESTS_STANDIN_TWIN_H

#include <stdint.h>

#define TWIN_API __attribute__((visibility("default")))

/* A device address is this tag, an allocation's number and an offset. No host page can have one,
 * so a host that touches it crashes. The first numbers are the twin's shared variables. */
#define DEVICE_TAG (UINT64_C(1) << 62)
enum { OFFSET_BITS = 40, MAX_SHARED_VARIABLES = 64 };

enum access { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC_READ, ACCESS_ATOMIC_WRITE };

/* Checks an access, and returns where the bytes really are. `where` is a file and a line. */
TWIN_API void *simt_access(uint64_t address, uint32_t bytes, uint32_t alignment, enum access access,
                           const char *where);
TWIN_API void simt_barrier(void);
TWIN_API uint32_t simt_shuffle(uint32_t value, uint32_t lane);

TWIN_API uint32_t simt_thread(void);
TWIN_API uint32_t simt_block(void);
TWIN_API uint32_t simt_blocks(void);
TWIN_API uint32_t simt_lanes(void);
/* AMD's description of the launch. */
TWIN_API const void *simt_dispatch_packet(void);

/* For each kernel NAME, a twin defines these:
 *
 *     void NAME(const void *argument);
 *     const uint64_t NAME_argument_size;
 *
 * For each variable in global memory, which no kernel may touch:
 *
 *     const uint64_t NAME_variable_size;
 *
 * And once, with a zero at the end:
 *
 *     const uint64_t twin_shared_sizes[]; */

#endif

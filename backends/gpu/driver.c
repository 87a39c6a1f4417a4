/* The vendor's library is opened at run time, so one install serves nodes with and without it. */
#include "gpu/gpu.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

struct driver driver;

static char failure[BACKEND_TEXT_SIZE];

/* The header may rename a call with a macro, as cuMemAlloc to cuMemAlloc_v2. */
#define QUOTED(symbol) #symbol
#define DESCRIBE_CALL(ours, theirs) {QUOTED(theirs), &driver.ours},

static const struct {
    const char *symbol;
    void *pointer;
} calls[] = {VENDOR_CALLS(DESCRIBE_CALL)};

static void *open_library(const char **name)
{
    static const char *const names[] = {VENDOR_LIBRARIES};
    char error[BACKEND_TEXT_SIZE];
    size_t length = (size_t)snprintf(failure, sizeof failure, "no driver");
    for (size_t i = 0; i < HR_COUNT(names); i++) {
        void *library = hr_internal_open_library(names[i], error);
        *name = names[i];
        if (library)
            return library;
        length += (size_t)snprintf(failure + length, sizeof failure - length, "%s %.1000s",
                                   i == 0 ? ":" : ";", error);
    }
    return NULL;
}

static bool find_calls(void *library, const char *name)
{
    for (size_t i = 0; i < HR_COUNT(calls); i++) {
        void *address = dlsym(library, calls[i].symbol);
        if (!address) {
            char version[32];
            vendor_built_with(version, sizeof version);
            snprintf(failure, sizeof failure,
                     "the driver is too old: %s has no %s, and hetreco was built with %s", name,
                     calls[i].symbol, version);
            return false;
        }
        memcpy(calls[i].pointer, &address, sizeof address);
    }
    return true;
}

static void start_once(void)
{
    const char *name;
    void *library = open_library(&name);
    if (!library || !find_calls(library, name))
        return;
    const gpu_status status = driver.init(0);
    if (status == GPU_SUCCESS)
        failure[0] = '\0';
    else
        snprintf(failure, sizeof failure, "%s: %s reports %s (%d)",
                 status == GPU_NO_DEVICE ? "no device" : "no working driver or device", name,
                 vendor_error_name(status), (int)status);
}

const char *driver_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    return failure[0] ? failure : NULL;
}

/* The vendor's library is opened at run time, so one install serves nodes with and without it. */
#include "gpu/gpu.h"
#include "plugin/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct driver driver;

static struct refusal refusal;
static bool has_started;

/* The header may rename a call with a macro, as cuMemAlloc to cuMemAlloc_v2. */
#define QUOTED(symbol) #symbol
#define DESCRIBE_CALL(ours, theirs) {QUOTED(theirs), &driver.ours},

static const struct {
    const char *symbol;
    void *pointer;
} calls[] = {VENDOR_CALLS(DESCRIBE_CALL)};

/* dlopen has no error codes. Its message starts with whichever file was not found. */
static bool says_missing(const char *error, const char *name)
{
    return strncmp(error, name, strlen(name)) == 0 && strstr(error, strerror(ENOENT));
}

static void *open_library(const char **name)
{
    static const char *const names[] = {VENDOR_LIBRARIES};
    for (size_t i = 0; i < HR_COUNT(names); i++) {
        char error[BACKEND_TEXT_SIZE];
        *name = names[i];
        void *library = library_open(*name, error);
        if (library)
            return library;
        if (!says_missing(error, *name)) {
            refuse(&refusal, REFUSAL_BROKEN, "the driver does not load: %s", error);
            return NULL;
        }
    }
    refuse(&refusal, REFUSAL_ABSENT, "no driver: %s is not on the library path", VENDOR_DRIVER);
    return NULL;
}

static bool find_calls(void *library, const char *name)
{
    for (size_t i = 0; i < HR_COUNT(calls); i++) {
        void *address = dlsym(library, calls[i].symbol);
        if (!address) {
            if (!vendor_refuses_driver(&refusal))
                refuse(&refusal, REFUSAL_BROKEN, "the driver is too old: %s has no %s", name,
                       calls[i].symbol);
            return false;
        }
        memcpy(calls[i].pointer, &address, sizeof address);
    }
    return true;
}

/* The library would say the same, but can take longer to load than a small job to run. */
static bool all_are_hidden(void)
{
    const char *visible = getenv(VENDOR_VISIBILITY);
    return visible && strcmp(visible, "-1") == 0;
}

static void start_once(void)
{
    if (all_are_hidden()) {
        refuse(&refusal, REFUSAL_ABSENT, "no device: %s is -1", VENDOR_VISIBILITY);
        return;
    }
    const char *name;
    void *library = open_library(&name);
    if (!library || !find_calls(library, name))
        return;
    const gpu_status status = driver.init(0);
    if (status == GPU_SUCCESS)
        has_started = !vendor_refuses_driver(&refusal);
    else if (vendor_has_no_device(status))
        refuse(&refusal, REFUSAL_ABSENT, "no device: %s reports %s (%d)", name,
               vendor_error_name(status), (int)status);
    else
        refuse(&refusal, REFUSAL_BROKEN, "the driver does not start: %s reports %s (%d)", name,
               vendor_error_name(status), (int)status);
}

bool driver_start(struct refusal *cause)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    if (!has_started)
        *cause = refusal;
    return has_started;
}

void refuse(struct refusal *cause, enum refusal_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    cause->kind = kind;
    vsnprintf(cause->text, sizeof cause->text, format, arguments);
    va_end(arguments);
}

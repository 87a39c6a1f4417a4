/* The devices, the way in and out of each call, and the report at the end. */
#include "standin.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Thread_local struct device *current_device;
int64_t live_objects;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device devices[MAX_DEVICES], *visible[MAX_DEVICES];
static int device_count, visible_count;
static uint64_t calls, failing_call;

uint64_t setting(const char *variable, uint64_t fallback)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : fallback;
}

enum status complain(enum status status, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "stand-in: %s\n", message);
    return status;
}

void *host_memory(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        abort();
    return memory;
}

bool standin_enter(void)
{
    pthread_mutex_lock(&lock);
    return ++calls != failing_call && !(current_device && current_device->has_faulted);
}

enum status standin_refusal(void)
{
    return calls == failing_call ? INJECTED : ILLEGAL_ADDRESS;
}

enum status standin_leave(enum status status)
{
    pthread_mutex_unlock(&lock);
    return status;
}

/* A small device makes each thread loop, and a large one leaves many with nothing to do. */
static void create_devices(void)
{
    const char *list = getenv("STANDIN_DEVICES");
    list = list ? list : vendor.default_devices;
    for (int length; device_count < MAX_DEVICES; list += length + (list[length] == ',')) {
        struct device *device = &devices[device_count];
        if (sscanf(list, "%15[^,]%n", device->architecture, &length) != 1)
            break;
        device->lanes = vendor.lanes_of(device->architecture);
        device->multiprocessors = device_count % 2 == 0 ? 3 : 132;
        device->total_bytes = setting("STANDIN_MEBIBYTES", 1024) << 20;
        device_count++;
    }
}

/* As in the real libraries, the list ends at the first entry that is no device. */
static void choose_visible(void)
{
    const char *list = getenv(vendor.visibility_variable);
    for (list = list ? list : "0,1,2,3,4,5,6,7"; visible_count < device_count;) {
        char *end;
        const long number = strtol(list, &end, 10);
        if (end == list || number < 0 || number >= device_count)
            break;
        visible[visible_count++] = &devices[number];
        list = end + (*end == ',');
    }
}

__attribute__((constructor)) static void switch_on(void)
{
    failing_call = setting("STANDIN_FAIL_CALL", 0);
}

enum status machine_init(void)
{
    if (device_count == 0) {
        create_devices();
        choose_visible();
    }
    return visible_count > 0 ? SUCCESS : NO_DEVICE;
}

enum status machine_count_devices(int *count)
{
    *count = visible_count;
    return visible_count > 0 ? SUCCESS : NO_DEVICE;
}

struct device *machine_device(int number)
{
    return number >= 0 && number < visible_count ? visible[number] : NULL;
}

enum status machine_device_name(int number, char *name, int size)
{
    const struct device *device = machine_device(number);
    if (!device)
        return INVALID_DEVICE;
    snprintf(name, (size_t)size, "Stand-in %s", device->architecture);
    return SUCCESS;
}

__attribute__((destructor)) static void write_report(void)
{
    const char *path = getenv("STANDIN_REPORT");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (!file)
        return;
    fprintf(file, "{\"calls\": %" PRIu64 ", \"leaks\": %" PRId64 ", \"devices\": [", calls,
            live_objects);
    for (const struct device *device = devices; device < devices + device_count; device++)
        fprintf(file,
                "%s{\"launches\": %" PRIu64 ", \"waits\": %" PRIu64 ", \"allocations\": %" PRIu64
                ", \"streams_used\": %" PRIu64 ", \"pageable_bytes\": %" PRIu64 "}",
                device > devices ? ", " : "", device->launches, device->waits, device->allocations,
                device->streams_used, device->pageable_bytes);
    fputs("]}\n", file);
    fclose(file);
}

/* For LD_PRELOAD: makes one allocation, read or write fail, and lists what is never freed.
 *
 *   FAULT_KIND     the calls that count: `allocation`, `foreign` (an allocation that a library
 *                  makes for itself), `read` (as HDF5 does it) or `write`
 *   FAULT_FIRST    the first of them to fail, from 1. Without it, none does, and all are logged
 *   FAULT_LAST     the last to fail
 *   FAULT_OURS     the folder of our shared objects
 *   FAULT_COUNTER  a file of 8 bytes, in which the count outlives an exec
 *   FAULT_LOG      gets lines of `call`, `failed` or `leak`, each with our part of the stack
 */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma GCC visibility push(default)

#define NEXT(function) (__extension__(__typeof__(&(function))) dlsym(RTLD_NEXT, #function))
#define CALLER __builtin_return_address(0)

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's. dlsym cannot find malloc, which it calls. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);
void __libc_freeres(void);
/* NOLINTEND(bugprone-reserved-identifier) */

enum { MAX_FRAMES = 64, SITE_FRAMES = 4, MAX_BLOCKS = 1 << 16, LINE_SIZE = 4096 };

enum owner { OURS, LIBC, LOADER, JSON, OTHER_LIBRARY, NOBODY };

struct site {
    enum owner owner;
    void *frames[SITE_FRAMES];
};

static struct {
    const char *kind, *ours;
    unsigned long first, last;
    atomic_ulong *count;
    int log;
    char program[NAME_MAX + 1];
} plan;

static atomic_bool is_armed;
static _Thread_local bool is_busy __attribute__((tls_model("initial-exec")));

static struct block {
    const void *address;
    struct site site;
} blocks[MAX_BLOCKS];
static size_t block_count;
static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;

/* Who is calling */

static const struct link_map *object_at(void *code)
{
    struct dl_find_object found;
    return _dl_find_object(code, &found) == 0 ? found.dlfo_link_map : NULL;
}

static enum owner owner_of(void *code)
{
    const struct link_map *object = object_at(code);
    if (!object)
        return LOADER;
    const char *path = object->l_name, *name = basename(path);
    if (strcmp(name, "faults.so") == 0 || strcmp(name, "libc.so.6") == 0)
        return LIBC;
    if (!*path || strncmp(path, plan.ours, strlen(plan.ours)) == 0)
        return OURS;
    if (strncmp(name, "ld-", strlen("ld-")) == 0)
        return LOADER;
    return strstr(name, "libjson-c") ? JSON : OTHER_LIBRARY;
}

/* What libc does, as in strdup or fopen, it does for its caller. The loader answers for all that
 * runs under it, such as gcov's destructors. */
static struct site walk_stack(void)
{
    void *frames[MAX_FRAMES];
    const int count = backtrace(frames, MAX_FRAMES);
    struct site site = {.owner = LIBC};
    size_t kept = 0;
    for (int i = 0; i < count; i++) {
        const enum owner owner = owner_of(frames[i]);
        if (owner == LOADER)
            return (struct site){.owner = NOBODY};
        if (site.owner == LIBC)
            site.owner = owner;
        if (owner == OURS && kept < SITE_FRAMES)
            site.frames[kept++] = frames[i];
    }
    return site;
}

static struct site find_site(void)
{
    if (!is_armed || is_busy)
        return (struct site){.owner = NOBODY};
    is_busy = true;
    const struct site site = walk_stack();
    is_busy = false;
    return site;
}

/* HDF5 allocates so often that this halves the time of a sweep. */
static struct site find_allocator(void *caller)
{
    const enum owner owner = is_armed ? owner_of(caller) : NOBODY;
    if (owner == LOADER || (owner == OTHER_LIBRARY && strcmp(plan.kind, "foreign") != 0))
        return (struct site){.owner = NOBODY};
    return find_site();
}

static void log_site(const char *word, const struct site *site)
{
    char line[LINE_SIZE];
    size_t used = (size_t)snprintf(line, sizeof line, "%s", word);
    for (size_t i = 0; i < SITE_FRAMES && site->frames[i]; i++) {
        const struct link_map *object = object_at(site->frames[i]);
        if (object)
            used += (size_t)snprintf(line + used, sizeof line - used, " %.99s+%#zx",
                                     *object->l_name ? basename(object->l_name) : plan.program,
                                     (size_t)((uintptr_t)site->frames[i] - object->l_addr - 1));
    }
    line[used++] = '\n';
    /* Not by NEXT: within dlerror, dlsym would free the message that is being made. */
    if (syscall(SYS_write, plan.log, line, used) < 0)
        abort();
}

static bool is_due(const char *kind, const struct site *site, int error)
{
    if (site->owner == NOBODY || site->owner == LIBC || strcmp(kind, plan.kind) != 0)
        return false;
    const unsigned long number = ++*plan.count;
    const bool fails = number >= plan.first && number <= plan.last;
    if (plan.first == 0 || number == plan.first)
        log_site(fails ? "failed" : "call", site);
    if (fails)
        errno = error;
    return fails;
}

/* Allocations */

static bool allocation_fails(const struct site *site)
{
    return is_due(site->owner == OURS ? "allocation" : "foreign", site, ENOMEM);
}

/* HDF5 keeps its memory to the end, but json-c's is ours to free. */
static void *remember(void *address, const struct site *site)
{
    if (!address || (site->owner != OURS && site->owner != JSON))
        return address;
    pthread_mutex_lock(&blocks_lock);
    if (block_count == MAX_BLOCKS)
        abort();
    blocks[block_count++] = (struct block){address, *site};
    pthread_mutex_unlock(&blocks_lock);
    return address;
}

static void forget(const void *address)
{
    pthread_mutex_lock(&blocks_lock);
    for (size_t i = block_count; i-- > 0;) {
        if (blocks[i].address == address) {
            blocks[i] = blocks[--block_count];
            break;
        }
    }
    pthread_mutex_unlock(&blocks_lock);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */
void *malloc(size_t size)
{
    const struct site site = find_allocator(CALLER);
    return allocation_fails(&site) ? NULL : remember(__libc_malloc(size), &site);
}

void *calloc(size_t count, size_t size)
{
    const struct site site = find_allocator(CALLER);
    return allocation_fails(&site) ? NULL : remember(__libc_calloc(count, size), &site);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    const struct site site = find_allocator(CALLER);
    return allocation_fails(&site) ? NULL : remember(__libc_memalign(alignment, size), &site);
}

void *realloc(void *block, size_t size)
{
    const struct site site = find_allocator(CALLER);
    if (size > 0 && allocation_fails(&site))
        return NULL;
    forget(block);
    return remember(__libc_realloc(block, size), &site);
}

void free(void *block)
{
    if (block)
        forget(block);
    __libc_free(block);
}

void *mmap(void *wish, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    const struct site site = find_allocator(CALLER);
    if (allocation_fails(&site))
        return MAP_FAILED;
    void *address = NEXT(mmap)(wish, size, protection, flags, descriptor, offset);
    return address == MAP_FAILED ? address : remember(address, &site);
}

int munmap(void *address, size_t size)
{
    forget(address);
    return NEXT(munmap)(address, size);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument)
{
    const struct site site = find_allocator(CALLER);
    if (allocation_fails(&site))
        return EAGAIN;
    return NEXT(pthread_create)(thread, attributes, start, argument);
}

/* It fails as a whole, since glibc 2.36 frees a block twice if the last allocation in it fails. */
int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *matches)
{
    const struct site site = find_allocator(CALLER);
    if (allocation_fails(&site))
        return GLOB_NOSPACE;
    is_busy = true;
    const int result = NEXT(glob)(pattern, flags, on_error, matches);
    is_busy = false;
    remember(matches->gl_pathv, &site);
    return result;
}

/* Reads and writes */

ssize_t pread(int descriptor, void *data, size_t size, off_t offset)
{
    const struct site site = find_site();
    return is_due("read", &site, EIO) ? -1 : NEXT(pread)(descriptor, data, size, offset);
}

static bool write_fails(void)
{
    const struct site site = find_site();
    return is_due("write", &site, ENOSPC);
}

static bool is_output(int descriptor)
{
    return descriptor > STDERR_FILENO && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return flags & O_CREAT && write_fails() ? -1 : NEXT(open)(path, flags, mode);
}

ssize_t write(int descriptor, const void *data, size_t size)
{
    return is_output(descriptor) && write_fails() ? -1 : NEXT(write)(descriptor, data, size);
}

ssize_t pwrite(int descriptor, const void *data, size_t size, off_t offset)
{
    return write_fails() ? -1 : NEXT(pwrite)(descriptor, data, size, offset);
}

int ftruncate(int descriptor, off_t size)
{
    return write_fails() ? -1 : NEXT(ftruncate)(descriptor, size);
}

int fsync(int descriptor)
{
    (void)descriptor; /* to wait for the disk would only take time */
    return write_fails() ? -1 : 0;
}

/* As on a network file system, which tells only now that the data did not fit. */
int close(int descriptor)
{
    const bool fails = is_output(descriptor) && write_fails();
    if (fails && NEXT(ftruncate)(descriptor, 0) != 0)
        abort();
    const int result = NEXT(close)(descriptor);
    return fails ? -1 : result;
}

int mkdir(const char *path, mode_t mode)
{
    return write_fails() ? -1 : NEXT(mkdir)(path, mode);
}

int rename(const char *from, const char *to)
{
    return write_fails() ? -1 : NEXT(rename)(from, to);
}

int link(const char *from, const char *to)
{
    return write_fails() ? -1 : NEXT(link)(from, to);
}

int symlink(const char *target, const char *path)
{
    return write_fails() ? -1 : NEXT(symlink)(target, path);
}

FILE *fopen(const char *path, const char *mode)
{
    return mode[0] != 'r' && write_fails() ? NULL : NEXT(fopen)(path, mode);
}

/* stdio's own writes cannot be caught, so its file gives way to a full one. */
static void maybe_fill_disk(FILE *stream)
{
    if (!stream || fileno(stream) < 0 || __fpending(stream) == 0 || !write_fails())
        return;
    const int full = NEXT(open)("/dev/full", O_WRONLY);
    dup2(full, fileno(stream));
    NEXT(close)(full);
}

int fflush(FILE *stream)
{
    maybe_fill_disk(stream);
    return NEXT(fflush)(stream);
}

int fclose(FILE *stream)
{
    maybe_fill_disk(stream);
    return NEXT(fclose)(stream);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Beginning and end */

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

__attribute__((constructor)) static void arm(void)
{
    char path[PATH_MAX];
    if (realpath("/proc/self/exe", path))
        snprintf(plan.program, sizeof plan.program, "%s", basename(path));
    plan.kind = setting("FAULT_KIND");
    plan.ours = setting("FAULT_OURS");
    plan.first = strtoul(setting("FAULT_FIRST"), NULL, 10);
    plan.last = strtoul(setting("FAULT_LAST"), NULL, 10);
    plan.log = open(setting("FAULT_LOG"), O_WRONLY | O_APPEND | O_CLOEXEC);
    const int counter = open(setting("FAULT_COUNTER"), O_RDWR);
    plan.count = mmap(NULL, sizeof *plan.count, PROT_READ | PROT_WRITE, MAP_SHARED, counter, 0);
    if (plan.log < 0 || plan.count == MAP_FAILED)
        abort();
    close(counter);
    walk_stack(); /* the first loads the unwinder */
    is_armed = true;
}

/* A program that gives up on the spot need not tidy up. A return from main does not come here. */
void exit(int status)
{
    is_armed = false;
    NEXT(exit)(status);
    abort();
}

__attribute__((destructor)) static void list_leaks(void)
{
    if (!atomic_exchange(&is_armed, false))
        return;
    __libc_freeres(); /* such as the buffer of stdout */
    for (size_t i = 0; i < block_count; i++)
        log_site("leak", &blocks[i].site);
}

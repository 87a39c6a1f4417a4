#include "plugin/library.h"

#include <dlfcn.h>
#include <elf.h>
#include <fenv.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* dlopen maps a library without looking at its length, and dies of SIGBUS if it is cut short. The
 * section headers come last in the file. */
static bool is_truncated(const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    Elf64_Ehdr header;
    struct stat status;
    const bool truncated =
        fread(&header, sizeof header, 1, file) == 1 && fstat(fileno(file), &status) == 0 &&
        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64 &&
        header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize > (uint64_t)status.st_size;
    fclose(file);
    return truncated;
}

/* dlopen, made safe against the two ways in which a bad library harms the whole process. */
void *library_open(const char *path, char error[BACKEND_TEXT_SIZE])
{
    if (is_truncated(path)) {
        snprintf(error, BACKEND_TEXT_SIZE, "%s: the file is truncated", path);
        return NULL;
    }
    /* A library that was linked with -ffast-math turns on flush-to-zero as it loads. */
    fenv_t arithmetic;
    fegetenv(&arithmetic);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    fesetenv(&arithmetic);
    if (!library)
        snprintf(error, BACKEND_TEXT_SIZE, "%s", dlerror());
    return library;
}

void library_unload_image(void *device, void *image)
{
    (void)device;
    dlclose(image);
}

struct kernel library_find_kernel(void *device, void *image, const char *name)
{
    (void)device;
    char symbol[KERNEL_SYMBOL_SIZE];
    snprintf(symbol, sizeof symbol, KERNEL_SIZEOF, name);
    const uint32_t *size = dlsym(image, symbol);
    snprintf(symbol, sizeof symbol, KERNEL_ENTRY, name);
    return size ? (struct kernel){dlsym(image, symbol), *size} : (struct kernel){0};
}

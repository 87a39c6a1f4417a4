#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pipe has no size, so the buffer grows until the data ends. */
static char *read_stream(FILE *stream, size_t expected, size_t limit, size_t *size)
{
    char *data = NULL;
    *size = 0;
    for (size_t capacity = expected + 4096; *size <= limit; capacity *= 2) {
        char *grown = realloc(data, capacity);
        if (!grown)
            break;
        data = grown;
        *size += fread(data + *size, 1, capacity - *size, stream);
        if (ferror(stream))
            break;
        if (*size < capacity && *size <= limit) {
            data[*size] = '\0';
            return data;
        }
    }
    const int error = *size > limit ? EFBIG : errno;
    free(data);
    errno = error;
    return NULL;
}

char *file_read(const char *path, size_t limit, size_t *size)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if ((size_t)status.st_size > limit) {
        errno = EFBIG;
        return NULL;
    }
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return NULL;
    char *data = read_stream(stream, (size_t)status.st_size, limit, size);
    const int error = errno;
    fclose(stream);
    errno = error;
    return data;
}

bool file_flush(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const int error = fsync(descriptor) == 0 ? 0 : errno;
    close(descriptor);
    errno = error;
    return error == 0;
}

bool file_is_out_of_reach(int error)
{
    return error == ENOENT || error == ENOTDIR || error == EACCES || error == ELOOP ||
           error == ENAMETOOLONG;
}

uint32_t file_token(void)
{
    uint32_t token;
    return getrandom(&token, sizeof token, 0) == (ssize_t)sizeof token ? token : (uint32_t)getpid();
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

#ifndef CORE_BASE_FILE_H
#define CORE_BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads a whole file of at most `limit` bytes, and adds a zero byte. The caller frees the result.
 * Returns NULL and sets errno on failure: to EFBIG past the limit. */
char *file_read(const char *path, size_t limit, size_t *size);

/* Has a file or a folder written to the disk. False, with errno set, on failure. */
bool file_flush(const char *path);

/* Whether a path failed for leading nowhere that we may go, and not by accident. */
bool file_is_out_of_reach(int error);

/* For the names of temporary files. */
uint32_t file_token(void);

/* Whether two paths lead to one existing file. */
bool file_is_same(const char *a, const char *b);

#endif

/* The files of test-beam runs, known by their names: Run<N>_Link<L>_File<K>.bin. */
#ifndef PLUGINS_HGCAL_RAW_RUN_FILES_H
#define PLUGINS_HGCAL_RAW_RUN_FILES_H

#include <hetreco/io.h>

enum { MAX_LINKS = 64 };

struct run_file {
    const char *path;
    uint32_t run, link, number;
};

/* By run, link and number. Every run has files of the same links. */
struct run_files {
    const struct run_file *items;
    size_t count;
    uint64_t links; /* a bit for each */
};

/* Refuses the key `files` if they are not so. */
struct run_files run_files_sort(hr_setup *setup, hr_files files);

#endif

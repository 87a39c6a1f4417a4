/* A job's text: the sections and keys of its files and --set options, not yet interpreted. */
#ifndef CORE_JOB_CONFIG_H
#define CORE_JOB_CONFIG_H

#include "plugin/loader.h"
#include "plugin/params.h"

/* The first four are those of hr_module_kind. */
enum section_kind {
    SECTION_MODULE,
    SECTION_CONDITIONS,
    SECTION_SOURCE,
    SECTION_OUTPUT,
    SECTION_BACKEND,
    SECTION_JOB,
    SECTION_KINDS,
};

extern const char *const section_words[SECTION_KINDS];

struct entry {
    struct entry *next;
    const char *key;
    struct setting setting;
    unsigned file_number; /* files count in the order in which they take effect */
};

struct section {
    struct section *next; /* by name, so that the order of writing means nothing */
    enum section_kind kind;
    const char *name;
    struct origin origin;
    struct entry *entries;
};

struct job_file {
    struct job_file *next;
    const char *path;
    bool is_open; /* its includes are being read */
};

struct config {
    struct section *sections;
    struct job_file *files;
    const char *folder; /* of the first of them */
};

/* What all of a job's files share while they are read. */
struct reading {
    struct region *region;
    bool is_in_sandbox;           /* where a file's folder is taken as it is written */
    size_t bytes, sections, keys; /* so far */
};

/* ini.c: the sections of one file. Returns false if it cannot be read to its end. */
bool ini_read(struct reading *reading, const char *path, struct origin named_at,
              struct section **sections);

/* The absolute folder from which the paths in that file start; or NULL. */
const char *ini_folder(const struct reading *reading, const char *path, struct origin named_at);

/* section.c */
struct section *section_find(struct section *sections, const char *name);
struct entry *section_entry(const struct section *section, const char *key);
/* Finds the section or adds it. NULL if the name belongs to another kind. */
struct section *section_open(struct region *region, struct section **sections,
                             enum section_kind kind, const char *name, struct origin origin);
/* Adds the key or replaces its value. */
struct entry *section_set(struct region *region, struct section *section, const char *key,
                          struct setting setting);

/* config.c: reads a job file with its includes, applies the settings, and sets the loader's path.
 * The result always has a [job] section. */
bool config_read(struct config *config, struct loader *loader, const hr_job_options *options,
                 bool is_in_sandbox);

#endif

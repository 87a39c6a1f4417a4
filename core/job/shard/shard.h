/* A job as one of several. Shards take consecutive stretches of the input, so their outputs, one
 * after the other, are those of a single run.
 *
 * Each output gets a folder of parts. The first output's also has the shard's records:
 *
 *     share            which files it reads, so that a repaired input moves no border
 *     checkpoint0003   where part 3 ends, and the job and the inputs that it was made from
 *
 * Nothing is locked. A part is written under temporary names, and counts from the moment at which
 * its checkpoint is linked into place. That fails if another copy of the shard has been quicker. */
#ifndef CORE_JOB_SHARD_SHARD_H
#define CORE_JOB_SHARD_SHARD_H

#include "base/shard_name.h"

#include <hetreco/module.h>

#include <limits.h>
#include <stdio.h>

#define BEGIN_AGAIN "to begin it again, delete this shard's folder of each output"

struct plan;
struct node;
struct binding;

/* What all the shards of a job have in common. */
struct division {
    size_t file_count; /* in each source's list; 0 if the job is divided by events */
    size_t *borders;   /* the first file of each shard, by their present sizes */
    uint32_t names;    /* a checksum of the lists */
    const char *recipe;
};

/* How far a process has come through its sources, with a hash of the ids so far. */
struct position {
    uint64_t events, ids;
};

struct shard_output {
    const struct node *node;
    const char *path, *folder, *extension;
    bool is_staged; /* in the part in hand */
};

struct shard {
    uint32_t index, count; /* a job that is no shard has the count 0 */
    size_t begin_file, end_file;
    struct shard_output *outputs;
    size_t output_count;
    const char *inputs; /* the rest of its recipe */

    uint32_t part; /* the one in hand */
    uint32_t token;
    struct position resume_at;
    bool is_finished;
};

struct checkpoint {
    uint32_t part, token;
    bool is_last;
    struct position end;
    uint64_t bytes;          /* of its files together */
    const char *other_files; /* the part of the recipe that may grow as the job runs */
};

struct path {
    char text[PATH_MAX];
};

/* division.c */
bool binding_is_divided(const struct node *node, const struct binding *binding);
bool division_is_by_events(const struct plan *plan);
/* Decides between files and events, once the sources are parsed. */
void division_make(struct plan *plan, uint32_t count);

/* shard.c. These log what is wrong. */
/* Makes the plan that of the shard in its options, if there is one. */
void shard_take(struct plan *plan);
/* Makes plan->shard any other, but leaves the sources as they are. */
void shard_select(struct plan *plan, uint32_t index);
/* Makes its folders and records its share. */
void shard_prepare(struct plan *plan);

/* recipe.c: all that decides what a shard writes, as lines of text. */
void recipe_print_job(const struct plan *plan, FILE *out);
void recipe_print_inputs(const struct plan *plan, FILE *out);
/* The checksums of the files that have been read so far, though no key names them. */
void recipe_print_other_files(const struct plan *plan, FILE *out);
/* Logs the first thing that has changed since a checkpoint recorded those three, the last first. */
void recipe_check(struct plan *plan, const char *recorded);

/* checkpoint.c */
/* Brings plan->shard to the end of its parts, or logs why it cannot go on from there. */
void checkpoints_follow(struct plan *plan);
/* hr_stage_file for a shard. `path` is that of one of its outputs. */
const char *part_stage(struct plan *plan, const char *path);
/* Whether any copy of the shard has written it. */
bool part_counts(const struct shard *shard, uint32_t part);
void part_discard(const struct shard *shard, uint32_t part);
/* Flushes a finished part, records it, and gives its files their names. It changes nothing in the
 * plan, and so may run beside the next part. On failure it returns errno, which is EEXIST if
 * another copy has been quicker. */
int part_commit(const struct plan *plan, struct checkpoint checkpoint);

#endif

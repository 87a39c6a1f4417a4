/* A job, understood: its sections as nodes, their products as labels, and the order of work.
 * Once the outputs are open, only its notes, summaries and provenance change. */
#ifndef CORE_JOB_PLAN_H
#define CORE_JOB_PLAN_H

#include "data/type.h"
#include "job/config.h"
#include "job/interval.h"
#include "job/settings.h"
#include "job/shard/shard.h"
#include "private.h"

#include <stdatomic.h>

enum { NOT_NEEDED = -1 };

/* A product under its label; or conditions, under the name of their type. */
struct hr_label {
    hr_label *next;
    const char *name;
    const hr_product_type *type;
    struct node *producer;
    bool is_conditions;
    struct node **providers; /* of conditions, by interval; `producer` is one of them */
    size_t provider_count;
    bool has_needed_providers;
    hr_kept_conditions kept_conditions; /* has a type if they are kept; the rest, once loaded */
    hr_kept_sums *sums; /* only for sums, whose product in a batch is one column with no offsets */

    int index;      /* among the products of a batch, or NOT_NEEDED */
    bool is_wanted; /* by a module or an output, and not only made beside one that is */
    bool is_kept;
    bool is_read_whole; /* a module picks a column, which no plugin need have declared */
    bool is_read_on_gpu;
    const struct node *last_user; /* in the order of work */

    /* For conditions or a source's product, if the type has a check: */
    const hr_owned_type *owner;
    int *owner_columns; /* by column of the owner's view: ours */
    uint32_t problem;
};

/* A field of a node, with what the job made of it. */
struct binding {
    hr_field field;
    struct setting setting; /* what the job wrote, or else the default */
    bool is_given, is_disabled;

    hr_label *label;
    int *columns;                  /* of an input, by column of the view: the label's */
    const struct binding *rows_of; /* resolved */
    const struct binding *picker;  /* of an hr_any: the parameter that names its column */
    int *shared; /* of an output, by column: the one that rows_of's label lends, or NO_COLUMN */
    uint32_t problem;
    hr_kept_sums sums; /* they get their values if they are kept */
};

struct hr_setup {
    struct plan *plan;
    struct node *node;
};

/* One section. For [job] and [backend NAME], `module` holds only the fields. */
struct node {
    struct node *next;
    hr_setup setup;
    const struct section *section;
    const char *name, *type;
    const struct plugin *plugin;
    const struct backend *backend;
    hr_module module;
    void *self;
    struct binding *bindings;
    size_t binding_count;
    const struct binding *mask; /* the key `select`, if it is set: an input that has no view */
    struct interval valid;
    bool was_set_up, is_broken;
    bool stays_on_cpu;

    enum { NODE_UNSEEN, NODE_VISITING, NODE_NEEDED } state;
    size_t step; /* index into plan.steps; 0 for conditions, which have batches of their own */
    uint32_t first_problem, problem_count;
    uint32_t row_count_problem;
    hr_step_summary summary;

    /* Outputs: */
    hr_contents contents;
    const hr_label **kept; /* by table */
};

struct problem {
    const char *name, *help;
    bool rejects;
    hr_problem_summary summary;
};

struct plan {
    hr_job_options options;
    hr_site site;
    struct diagnostics log;
    struct region region;
    struct loader loader;
    struct config config;

    struct node *nodes, *last_node;
    struct node *job; /* [job] */
    struct job_settings settings;
    hr_label *labels;
    hr_label *problems_label;
    size_t product_count;  /* needed labels */
    struct advice *advice; /* the missing conditions that have been reported */

    /* The needed nodes, each after all that it depends on. There may be thousands of conditions,
     * so they stand apart from what each batch goes through. */
    struct node **steps, **conditions;
    size_t step_count, conditions_count;

    struct problem *problems; /* by code */
    uint32_t problem_count;
    bool has_all_problems; /* once the sources are open */
    atomic_bool has_explained_rows;

    hr_fact *facts;
    size_t fact_count;
    struct job_file *other_files; /* that were read, though no key names them */
    hr_skipped_file *skipped_files;
    size_t skipped_file_count;
    struct staged_file *staged_files;
    struct division division;
    struct shard shard;
};

/* plan.c */
/* Makes a zeroed plan an empty one. */
void plan_init(struct plan *plan, const hr_job_options *options);
/* Does that, reads the job, and logs all that is wrong with it. */
void plan_build(struct plan *plan, const hr_job_options *options);
/* Whether it got so far, in spite of any mistakes. */
bool plan_has_graph(const struct plan *plan);
/* Returns its last status. */
hr_status plan_destroy(struct plan *plan);
/* What the function prints, in the plan's region; or NULL. */
const char *plan_text(struct plan *plan, void (*print)(const struct plan *plan, FILE *out));
/* The node of [backend NAME], made with its defaults if the job has no such section. */
struct node *plan_backend(struct plan *plan, const char *name, struct origin origin);
uint32_t plan_add_problem(struct plan *plan, const struct node *node, const char *name,
                          const char *help, bool rejects);

/* node.c */
/* The node of a section, with its keys parsed. */
struct node *node_parse(struct plan *plan, const struct section *section);
/* Calls its module's `setup`, unless the keys are wrong, and adds its labels. */
void node_set_up(struct node *node);
struct binding *node_binding(const struct node *node, const char *name);
/* The one file that a key names; or NULL, after logging that. */
const char *node_path(const struct node *node, const char *key);
/* Where a key is written, or else its section. */
struct origin node_origin(const struct node *node, const char *key);
/* Whether its `run` may touch its views, and so must run on the CPU. */
bool node_is_host_code(const struct node *node);
/* False if a mistake, its own or another's, keeps a needed node from running. */
bool node_is_ready(const struct node *node);

/* binding.c */
/* Stores a parameter's text in the node's `self`, or logs what is wrong with it. */
void binding_parse(struct node *node, const struct binding *binding);
bool binding_is_input(const struct binding *binding);
/* An input, or conditions. */
bool binding_is_read(const struct binding *binding);
/* Whether the core knows its number of rows before `run`. */
bool binding_has_set_rows(const struct binding *binding);

/* labels.c */
hr_label *label_find(const struct plan *plan, const char *name, bool is_conditions);
hr_label *label_add(struct node *producer, const char *name, const hr_product_type *type,
                    struct origin origin);
void label_report_missing(struct plan *plan, const char *name, const char *key,
                          struct origin origin);
/* Whether a section that could not be understood may be what makes a missing label. */
bool label_may_be_hidden(const struct plan *plan, bool is_conditions);

/* providers.c: the sections that make one type of conditions */
bool providers_add(hr_label *label, struct node *node, const hr_product_type *type);
/* Once all are added: puts them in order, and logs those that overlap. */
void providers_order(struct plan *plan, hr_label *label);
/* The one for that moment, or NULL. Narrows `span`, which holds the moment, to where that stays so.
 */
struct node *providers_find(const hr_label *label, uint64_t moment, struct interval *span);
/* Whether one section serves every run, and so it is for all that it depends on. */
bool providers_are_timeless(const hr_label *label);
/* Warns of blocks that have none, in a run whose other blocks have. */
void providers_warn_of_holes(struct plan *plan, const hr_label *label);

/* ports.c */
/* Connects every port of a node to its label. */
void ports_connect(struct node *node);
void ports_prepare_check(struct plan *plan, hr_label *label);

/* graph.c: finds the steps that the kept products need. */
void graph_build(struct plan *plan);

/* provenance.c */
/* False if the key is there already, with another value. */
bool provenance_add(struct plan *plan, const char *key, const char *value);
/* Adds the key, or gives it a new value. */
void provenance_set(struct plan *plan, const char *key, const char *value);
/* Adds the resolved job text and the versions. */
void provenance_add_job(struct plan *plan);
/* Gives each output's hr_contents what is known so far. */
void provenance_publish(struct plan *plan);

/* resolved.c: one job file of the needed sections, with every default and with absolute paths. */
void resolved_print(const struct plan *plan, FILE *out);

/* file_list.c: expands the shell patterns of a list of files, each of which must match something,
 * and the folders of shards. A plain name must exist too, unless it `may_be_missing`. */
hr_files file_list_expand(struct plan *plan, const struct setting *setting, bool may_be_missing);

/* sandbox.c */
/* The copy of a file in the job's sandbox, if it has one; else the path itself. */
const char *file_in_sandbox(struct plan *plan, const char *path);
/* The reverse. */
const char *file_outside_sandbox(const struct plan *plan, const char *path);

/* files_read.c: the files that a job reads */
/* Logs those that cannot be read, but for the sources', which may be skipped. */
void files_read_check(struct plan *plan);
bool files_read_include(const struct plan *plan, const char *path);
/* A whole file, for the caller to free; or NULL, and `cause` says why. */
char *files_read_load(const char *path, size_t *size, const char **cause);
#define CHECKSUM_PREFIX "crc32."
/* Puts its checksum into the provenance. False if it had another when it was last read. */
bool files_read_record(const struct node *node, const char *path, const char *data, size_t size);

/* staging.c: the files that it writes */
/* NULL, unless the binding names one. */
const char *staging_path(const struct node *node, const struct binding *binding);
/* Logs what would keep the outputs from writing, and writes nothing. */
void staging_check(struct plan *plan);
bool staging_includes(const struct plan *plan, const char *path);
void staging_publish(struct plan *plan, bool complete);
void staging_discard(struct plan *plan);

#endif

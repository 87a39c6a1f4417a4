/* What `hr_explain_job` prints of a plan. */
#ifndef CORE_EXPLAIN_EXPLAIN_H
#define CORE_EXPLAIN_EXPLAIN_H

#include "run/run.h"

/* explain.c: goes on past mistakes, with every section that they leave whole, to report all. */
void explain_check(hr_job *job);

/* diagram.c */
void diagram_print_text(const struct plan *plan, FILE *out);
void diagram_print_dot(const struct plan *plan, FILE *out);
/* A line with the sections that the job does not need, if there are any. */
void diagram_print_unneeded(const struct plan *plan, FILE *out);

/* manifest.c */
/* In order, and each once. Without those that are divided among shards. */
struct text_list manifest_list(struct plan *plan);
void manifest_print(struct plan *plan, FILE *out);

#endif

/* What `hr_explain_job` prints of a plan. */
#ifndef CORE_EXPLAIN_EXPLAIN_H
#define CORE_EXPLAIN_EXPLAIN_H

#include "job/plan.h"

/* diagram.c */
void diagram_print_text(const struct plan *plan, FILE *out);
void diagram_print_dot(const struct plan *plan, FILE *out);
/* A line with the sections that the job does not need, if there are any. */
void diagram_print_unneeded(const struct plan *plan, FILE *out);

/* manifest.c */
void manifest_print(struct plan *plan, FILE *out);

#endif

/* Two event files, side by side. */
#ifndef TOOLS_COMPARE_H
#define TOOLS_COMPARE_H

#include "event_file.h"

struct comparison {
    struct event_file *a, *b;
    const char *a_path, *b_path;
    struct words labels; /* patterns */
    bool is_tolerant;
    double absolute, relative;

    uint64_t events; /* of the window, that have the same ids */
    uint64_t values, tolerated;
    bool differs;
};

/* compare.c: prints a line, and notes that the files differ. */
void differ(struct comparison *comparison, const char *format, ...) HR_PRINTF(2, 3);
bool comparison_failed(const struct comparison *comparison);

/* Each of these two begins, takes every window, and reports, which frees it. */

/* products.c */
struct product_pairs *products_begin(struct comparison *comparison);
void products_take_window(struct comparison *comparison, struct product_pairs *pairs);
void products_report(struct comparison *comparison, struct product_pairs *pairs);
/* Needs no window. */
void conditions_compare(struct comparison *comparison);

/* problems.c: by name, since two jobs may give a problem different codes. */
struct problem_pairs *problems_begin(const struct comparison *comparison);
void problems_take_window(struct comparison *comparison, struct problem_pairs *pairs);
void problems_report(struct comparison *comparison, struct problem_pairs *pairs);

#endif

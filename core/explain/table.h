/* Tables and headings, for a terminal or in Markdown. */
#ifndef CORE_EXPLAIN_TABLE_H
#define CORE_EXPLAIN_TABLE_H

#include "base/text.h"

enum { TABLE_COLUMNS = 4 };

struct page {
    FILE *out;
    struct region *region;
    bool is_markdown;
};

struct table_row {
    struct table_row *next;
    const char *cells[TABLE_COLUMNS]; /* NULL is empty */
};

/* Its first row has the titles. What stands in backquotes is code, which a terminal gets bare. */
struct table {
    const struct page *page;
    struct table_row *first, *last;
};

struct table table_begin(const struct page *page, const char *a, const char *b, const char *c,
                         const char *d);
void table_add(struct table *table, const char *a, const char *b, const char *c, const char *d);
/* Prints nothing if it has only titles, and leaves out a column that has. */
void table_print(const struct table *table);

void page_heading(const struct page *page, int level, const char *name, const char *remark);
void page_paragraph(const struct page *page, const char *text);
/* The text in backquotes. */
const char *page_code(const struct page *page, const char *text);

/* Without control characters, which could steer a terminal. */
void print_plainly(FILE *out, const char *text);

#endif

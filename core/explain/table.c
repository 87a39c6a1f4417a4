#include "explain/table.h"

#include <ctype.h>
#include <string.h>

/* On a terminal, a longer cell gets a line to itself. */
enum { WIDEST_CELL = 36, GAP = 2 };

static char harmless(char c)
{
    return iscntrl((unsigned char)c) ? '?' : c;
}

void print_plainly(FILE *out, const char *text)
{
    for (; *text; text++)
        fputc(harmless(*text), out);
}

static void print_text(const struct page *page, const char *text)
{
    bool is_code = false;
    for (const char *c = text; c && *c; c++) {
        is_code ^= *c == '`';
        if (page->is_markdown && strchr(is_code ? "|" : "|*<[\\", *c))
            fputc('\\', page->out);
        if (page->is_markdown || *c != '`')
            fputc(harmless(*c), page->out);
    }
}

const char *page_code(const struct page *page, const char *text)
{
    return text && *text ? region_format(page->region, "`%s`", text) : NULL;
}

void page_heading(const struct page *page, int level, const char *name, const char *remark)
{
    if (page->is_markdown)
        fprintf(page->out, "%.*s ", level, "###");
    print_text(page, region_format(page->region, "`%s` (%s)", name, remark));
    fputs("\n\n", page->out);
}

void page_paragraph(const struct page *page, const char *text)
{
    if (!text || !*text)
        return;
    fputs(page->is_markdown ? "" : "  ", page->out);
    print_text(page, text);
    fputs("\n\n", page->out);
}

void table_add(struct table *table, const char *a, const char *b, const char *c, const char *d)
{
    struct table_row *row = region_alloc(table->page->region, 1, sizeof *row);
    if (!row)
        return;
    *row = (struct table_row){.cells = {a, b, c, d}};
    *(table->last ? &table->last->next : &table->first) = row;
    table->last = row;
}

struct table table_begin(const struct page *page, const char *a, const char *b, const char *c,
                         const char *d)
{
    struct table table = {.page = page};
    table_add(&table, a, b, c, d);
    return table;
}

static int width_of(const char *cell)
{
    int width = 0;
    for (; cell && *cell; cell++)
        width += *cell != '`';
    return width;
}

/* 0 if it has nothing but its title. */
static int column_width(const struct table *table, size_t column)
{
    int widest = 0;
    bool is_used = false;
    for (const struct table_row *row = table->first; row; row = row->next) {
        const int width = width_of(row->cells[column]);
        is_used |= width > 0 && row != table->first;
        if (width > widest && width <= WIDEST_CELL)
            widest = width;
    }
    return is_used ? widest : 0;
}

static void print_aligned(const struct page *page, const struct table_row *row, const int *widths)
{
    int position = 0, start = GAP;
    for (size_t c = 0; c < TABLE_COLUMNS; c++) {
        if (widths[c] > 0 && width_of(row->cells[c]) > 0) {
            if (position + GAP > start) {
                fputc('\n', page->out);
                position = 0;
            }
            fprintf(page->out, "%*s", start - position, "");
            print_text(page, row->cells[c]);
            position = start + width_of(row->cells[c]);
        }
        start += widths[c] > 0 ? widths[c] + GAP : 0;
    }
    fputc('\n', page->out);
}

static void print_piped(const struct page *page, const struct table_row *row, const int *widths)
{
    for (size_t c = 0; c < TABLE_COLUMNS; c++) {
        if (widths[c] == 0)
            continue;
        fputs("| ", page->out);
        print_text(page, row->cells[c]);
        fputs(width_of(row->cells[c]) > 0 ? " " : "", page->out);
    }
    fputs("|\n", page->out);
}

void table_print(const struct table *table)
{
    static const struct table_row rule = {.cells = {"---", "---", "---", "---"}};
    const struct page *page = table->page;
    if (table->first == table->last)
        return;
    int widths[TABLE_COLUMNS];
    for (size_t c = 0; c < TABLE_COLUMNS; c++)
        widths[c] = column_width(table, c);
    for (const struct table_row *row = table->first; row; row = row->next) {
        (page->is_markdown ? print_piped : print_aligned)(page, row, widths);
        if (page->is_markdown && row == table->first)
            print_piped(page, &rule, widths);
    }
    fputc('\n', page->out);
}

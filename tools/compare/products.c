#include "compare.h"
#include "sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct column_pair {
    struct cursor *a, *b;
    uint64_t values, differing;
    long double largest;
    /* The first that differs: */
    hr_event_id id;
    uint64_t row, element;
    struct number_text a_value, b_value;
};

struct product_pairs {
    struct product_pairs *next;
    struct product *a, *b;
    struct column_pair *columns;
    size_t column_count;
    /* Events with different numbers of rows, and the first of them: */
    uint64_t uneven_events, a_rows, b_rows;
    hr_event_id id;
};

/* Rows that lie one after another in both files. */
struct stretch {
    uint64_t event; /* in the window */
    uint64_t a_row, b_row, rows;
};

static struct product_pairs *pair_up(struct comparison *c, struct product *a, struct product *b)
{
    struct product_pairs *pair = allocate(1, sizeof *pair);
    *pair = (struct product_pairs){.a = a, .b = b};
    const uint32_t a_count = a->input.type.column_count, b_count = b->input.type.column_count;
    pair->columns = allocate(a_count, sizeof *pair->columns);
    for (uint32_t ours = 0; ours < a_count; ours++) {
        const hr_column *format = &a->formats[ours];
        const uint32_t theirs = product_find_column(b, format->name);
        if (theirs == b_count)
            differ(c, "%s.%s: only in %s", a->label, format->name, c->a_path);
        else if (format->width == b->formats[theirs].width)
            pair->columns[pair->column_count++] =
                (struct column_pair){.a = &a->cursors[ours], .b = &b->cursors[theirs]};
        else if (a->input.rows > 0 && b->input.rows > 0)
            differ(c, "%s.%s: has %u and %u values a row", a->label, format->name, format->width,
                   b->formats[theirs].width);
    }
    for (uint32_t theirs = 0; theirs < b_count; theirs++)
        if (product_find_column(a, b->formats[theirs].name) == a_count)
            differ(c, "%s.%s: only in %s", b->label, b->formats[theirs].name, c->b_path);
    return pair;
}

struct product_pairs *products_begin(struct comparison *c)
{
    struct product_pairs *pairs = NULL, **link = &pairs;
    for (struct product *a = c->a->products; a < c->a->products + c->a->product_count; a++) {
        struct product *b = event_file_product(c->b, a->label);
        if (a == c->a->problems)
            continue;
        if (!b) {
            differ(c, "%s: only in %s", a->label, c->a_path);
            continue;
        }
        if (strcmp(a->type_name, b->type_name) != 0)
            differ(c, "%s: has the types %s and %s", a->label, a->type_name, b->type_name);
        *link = pair_up(c, a, b);
        link = &(*link)->next;
    }
    for (const struct product *b = c->b->products; b < c->b->products + c->b->product_count; b++)
        if (b != c->b->problems && !event_file_product(c->a, b->label))
            differ(c, "%s: only in %s", b->label, c->b_path);
    return pairs;
}

/* A long double holds every element exactly. */
static long double exact_value(const void *values, hr_element element, size_t index)
{
    if (element == HR_U64)
        return (long double)((const uint64_t *)values)[index];
    if (element == HR_I64)
        return (long double)((const int64_t *)values)[index];
    return hr_number_at(values, element, index);
}

static bool is_float(const hr_column *format)
{
    return format->element == HR_F32 || format->element == HR_F64;
}

static bool is_tolerable(const struct comparison *c, long double a, long double b)
{
    if (!isfinite(a) || !isfinite(b))
        return a == b || (isnan(a) && isnan(b));
    return fabsl(a - b) <= c->absolute + c->relative * fmaxl(fabsl(a), fabsl(b));
}

/* Columns of different types are compared by value. */
static bool is_same(const struct column_pair *pair, const char *a, const char *b, size_t index)
{
    const hr_column *ours = &pair->a->column->wanted, *theirs = &pair->b->column->wanted;
    const size_t size = hr_row_bytes(ours) / ours->width;
    if (ours->element == theirs->element)
        return memcmp(a + index * size, b + index * size, size) == 0;
    const long double x = exact_value(a, ours->element, index);
    const long double y = exact_value(b, theirs->element, index);
    return x == y || (isnan(x) && isnan(y));
}

static void locate(const struct comparison *c, const struct product_pairs *product,
                   struct column_pair *pair, struct stretch stretch, size_t index)
{
    const uint64_t *offsets = product->a->input.window;
    const uint32_t width = pair->a->column->wanted.width;
    pair->row = stretch.a_row + index / width;
    pair->element = index % width;
    if (product->a->is_conditions)
        return;
    while (offsets[stretch.event + 1] <= pair->row)
        stretch.event++;
    pair->id = event_file_id(c->a, stretch.event);
    pair->row -= offsets[stretch.event];
}

static void compare_piece(struct comparison *c, const struct product_pairs *product,
                          struct column_pair *pair, struct stretch piece)
{
    const hr_column *ours = &pair->a->column->wanted, *theirs = &pair->b->column->wanted;
    const char *a = cursor_at(pair->a, piece.a_row), *b = cursor_at(pair->b, piece.b_row);
    pair->values += piece.rows * ours->width;
    if (ours->element == theirs->element && memcmp(a, b, piece.rows * hr_row_bytes(ours)) == 0)
        return;
    for (size_t i = 0; i < piece.rows * ours->width; i++) {
        if (is_same(pair, a, b, i))
            continue;
        const long double x = exact_value(a, ours->element, i),
                          y = exact_value(b, theirs->element, i);
        if (c->is_tolerant && (is_float(ours) || is_float(theirs)) && is_tolerable(c, x, y)) {
            c->tolerated++;
            continue;
        }
        if (!isnan(pair->largest) && !(fabsl(x - y) <= pair->largest))
            pair->largest = fabsl(x - y);
        if (pair->differing++ > 0)
            continue;
        locate(c, product, pair, piece, i);
        pair->a_value = number_text(a, ours->element, i);
        pair->b_value = number_text(b, theirs->element, i);
    }
}

static uint64_t rows_in_hand(struct cursor *cursor, uint64_t row, uint64_t most)
{
    cursor_at(cursor, row);
    return cursor_rows_from(cursor, row) < most ? cursor_rows_from(cursor, row) : most;
}

static void compare_stretch(struct comparison *c, const struct product_pairs *product,
                            struct column_pair *pair, struct stretch rest)
{
    while (rest.rows > 0 && !comparison_failed(c)) {
        struct stretch piece = rest;
        piece.rows = rows_in_hand(pair->a, piece.a_row, piece.rows);
        piece.rows = rows_in_hand(pair->b, piece.b_row, piece.rows);
        compare_piece(c, product, pair, piece);
        rest.a_row += piece.rows;
        rest.b_row += piece.rows;
        rest.rows -= piece.rows;
    }
}

static void take_window(struct comparison *c, struct product_pairs *product)
{
    const uint64_t *a = product->a->input.window, *b = product->b->input.window;
    for (uint64_t begin = 0, end; begin < c->events; begin = end + 1) {
        for (end = begin; end < c->events && a[end + 1] - a[end] == b[end + 1] - b[end];)
            end++;
        const struct stretch even = {begin, a[begin], b[begin], a[end] - a[begin]};
        for (size_t i = 0; i < product->column_count; i++)
            compare_stretch(c, product, &product->columns[i], even);
        if (end == c->events || product->uneven_events++ > 0)
            continue;
        product->id = event_file_id(c->a, end);
        product->a_rows = a[end + 1] - a[end];
        product->b_rows = b[end + 1] - b[end];
    }
}

void products_take_window(struct comparison *c, struct product_pairs *pairs)
{
    for (; pairs; pairs = pairs->next)
        take_window(c, pairs);
}

static void report_column(struct comparison *c, const struct product *product,
                          const struct column_pair *pair)
{
    const hr_column *format = &pair->a->column->wanted;
    char event[64] = "", element[48] = "";
    if (!product->is_conditions)
        snprintf(event, sizeof event, "event " ID_FORMAT ", ", pair->id.run, pair->id.lumi,
                 pair->id.event);
    if (format->width > 1)
        snprintf(element, sizeof element, ", element %" PRIu64, pair->element);
    differ(c,
           "%s.%s: %" PRIu64 " of %" PRIu64 " values differ, by up to %.*Lg; "
           "first in %srow %" PRIu64 "%s: %s and %s",
           product->label, format->name, pair->differing, pair->values, is_float(format) ? 6 : 20,
           pair->largest, event, pair->row, element, pair->a_value.text, pair->b_value.text);
}

static void report(struct comparison *c, const struct product_pairs *product)
{
    const hr_event_id id = product->id;
    if (product->uneven_events > 0)
        differ(c,
               "%s: the number of rows differs in %" PRIu64
               " event%s, whose values are not compared; "
               "first in event " ID_FORMAT ": %" PRIu64 " and %" PRIu64,
               product->a->label, product->uneven_events, plural(product->uneven_events), id.run,
               id.lumi, id.event, product->a_rows, product->b_rows);
    for (size_t i = 0; i < product->column_count; i++) {
        c->values += product->columns[i].values;
        if (product->columns[i].differing > 0)
            report_column(c, product->a, &product->columns[i]);
    }
}

void products_report(struct comparison *c, struct product_pairs *pairs)
{
    for (struct product_pairs *next; pairs; pairs = next) {
        if (!comparison_failed(c))
            report(c, pairs);
        next = pairs->next;
        free(pairs->columns);
        free(pairs);
    }
}

static void compare_table(struct comparison *c, struct product *a, struct product *b)
{
    if (a->input.rows != b->input.rows) {
        differ(c, "%s: has %" PRIu64 " and %" PRIu64 " rows", a->label, a->input.rows,
               b->input.rows);
        return;
    }
    struct product_pairs *pair = pair_up(c, a, b);
    for (size_t i = 0; i < pair->column_count; i++)
        compare_stretch(c, pair, &pair->columns[i], (struct stretch){.rows = a->input.rows});
    products_report(c, pair);
}

void conditions_compare(struct comparison *c)
{
    for (size_t i = 0; i < c->a->conditions_count; i++) {
        struct product *a = &c->a->conditions[i], *b = event_file_conditions(c->b, a->label);
        if (b)
            compare_table(c, a, b);
        else
            differ(c, "%s: only in %s", a->label, c->a_path);
    }
    for (size_t i = 0; i < c->b->conditions_count; i++)
        if (!event_file_conditions(c->a, c->b->conditions[i].label))
            differ(c, "%s: only in %s", c->b->conditions[i].label, c->b_path);
}

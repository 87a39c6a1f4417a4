#include "compare.h"

#include "hdf5/attribute.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: hetreco compare A B [OPTION]...\n"
    "Compares the events, products, conditions, sums and problems of two event files. Floats must\n"
    "have the same bits, unless a tolerance is given.\n\n"
    "  --keep LABELS  only these, separated by commas; shell patterns are allowed\n"
    "  --atol X       let floats differ by X\n"
    "  --rtol X       and by X times the larger of the two\n"
    "  --help         show this text\n\n"
    "Exit status: 0 the same; 1 different; 2 something cannot be read.\n";

enum { OPTION_KEEP = FIRST_OWN_OPTION, OPTION_ATOL, OPTION_RTOL };

void differ(struct comparison *comparison, const char *format, ...)
{
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    comparison->differs = true;
    print_safely("%s\n", line);
}

bool comparison_failed(const struct comparison *comparison)
{
    return event_file_failed(comparison->a) || event_file_failed(comparison->b);
}

/* Returns whether the events after this window can be compared too. */
static bool compare_ids(struct comparison *c)
{
    const struct input_file *a = &c->a->input, *b = &c->b->input;
    for (c->events = 0; c->events < a->window_count && c->events < b->window_count; c->events++) {
        const hr_event_id ours = event_file_id(c->a, c->events);
        const hr_event_id theirs = event_file_id(c->b, c->events);
        if (memcmp(&ours, &theirs, sizeof ours) == 0)
            continue;
        differ(c,
               "events: after %" PRIu64 " come " ID_FORMAT " and " ID_FORMAT
               ", so only those before are compared",
               a->window_first + c->events, ours.run, ours.lumi, ours.event, theirs.run,
               theirs.lumi, theirs.event);
        return false;
    }
    return true;
}

static void compare_events(struct comparison *c)
{
    const struct input_file *a = &c->a->input, *b = &c->b->input;
    if (a->is_partial != b->is_partial)
        differ(c, "only %s is from a job that was stopped early",
               a->is_partial ? c->a_path : c->b_path);
    if (a->events != b->events)
        differ(c, "events: %s has %" PRIu64 ", and %s has %" PRIu64, c->a_path, a->events,
               c->b_path, b->events);
    struct product_pairs *products = products_begin(c);
    struct problem_pairs *problems = problems_begin(c);
    for (bool goes_on = true; goes_on && event_file_advance(c->a) && event_file_advance(c->b);) {
        goes_on = compare_ids(c);
        products_take_window(c, products);
        problems_take_window(c, problems);
    }
    products_report(c, products);
    problems_report(c, problems);
}

static bool axes_agree(const struct sums *a, const struct sums *b)
{
    bool agree = a->axis_count == b->axis_count;
    for (size_t i = 0; agree && i < a->axis_count; i++)
        agree = a->axes[i].bins == b->axes[i].bins && a->axes[i].low == b->axes[i].low &&
                a->axes[i].high == b->axes[i].high &&
                strcmp(a->axis_names[i], b->axis_names[i]) == 0;
    return agree;
}

static void compare_bins(struct comparison *c, const struct sums *a, const struct sums *b)
{
    if (!axes_agree(a, b)) {
        differ(c, "%s: the axes differ", a->label);
        return;
    }
    uint64_t count = 0, largest = 0;
    size_t first = 0;
    for (size_t i = 0; i < a->count; i++) {
        const uint64_t ours = (uint64_t)a->values[i], theirs = (uint64_t)b->values[i];
        const uint64_t gap = a->values[i] > b->values[i] ? ours - theirs : theirs - ours;
        if (gap > 0 && count++ == 0)
            first = i;
        largest = gap > largest ? gap : largest;
    }
    c->values += a->count;
    if (count > 0)
        differ(c,
               "%s: %" PRIu64 " of %zu totals differ, by up to %" PRIu64
               "; first in bin %zu: %" PRId64 " and %" PRId64,
               a->label, count, a->count, largest, first, a->values[first], b->values[first]);
}

static void compare_sums(struct comparison *c)
{
    for (const struct sums *a = c->a->sums; a < c->a->sums + c->a->sums_count; a++) {
        const struct sums *b = event_file_sums(c->b, a->label);
        if (b)
            compare_bins(c, a, b);
        else
            differ(c, "%s: only in %s", a->label, c->a_path);
    }
    for (const struct sums *b = c->b->sums; b < c->b->sums + c->b->sums_count; b++)
        if (!event_file_sums(c->a, b->label))
            differ(c, "%s: only in %s", b->label, c->b_path);
}

/* A mistyped label must not pass for agreement. */
static bool check_labels(const struct comparison *c)
{
    for (size_t i = 0; i < c->labels.count; i++) {
        const char *pattern = c->labels.items[i];
        if (event_file_has_match(c->a, pattern) || event_file_has_match(c->b, pattern))
            continue;
        console_error("--keep: neither file has '%s'; 'hetreco inspect' lists what they have",
                      pattern);
        return false;
    }
    return true;
}

static herr_t compare_fact(hid_t ours, const char *key, const H5A_info_t *info, void *theirs)
{
    (void)info;
    char a[NAME_SIZE], b[NAME_SIZE];
    const bool always_differs =
        strcmp(key, "job") == 0 || strncmp(key, TIME_PREFIX, strlen(TIME_PREFIX)) == 0;
    if (!always_differs && attribute_read_text(ours, key, 0, a) &&
        attribute_read_text(*(const hid_t *)theirs, key, 0, b) && strcmp(a, b) != 0)
        console_warning("their provenance differs too: %s is %s and %s", key, a, b);
    return 0;
}

/* A conditions file that has changed is the likeliest cause, and the hardest to see. */
static void hint_at_causes(const struct comparison *c)
{
    hid_t a = H5Gopen2(c->a->input.id, "/provenance", H5P_DEFAULT);
    hid_t b = H5Gopen2(c->b->input.id, "/provenance", H5P_DEFAULT);
    fflush(stdout);
    attribute_visit_all(a, compare_fact, &b);
    hdf5_close(&a);
    hdf5_close(&b);
}

static void print_agreement(const struct comparison *c)
{
    printf("%s: %" PRIu64 " value%s in %" PRIu64 " event%s",
           c->tolerated > 0 ? "Within the tolerance" : "The same", c->values, plural(c->values),
           c->a->input.events, plural(c->a->input.events));
    if (c->tolerated > 0)
        printf(", of which %" PRIu64 " are not exactly the same", c->tolerated);
    puts(".");
}

/* Returns whether there is an answer. */
static bool compare_files(struct comparison *c)
{
    compare_events(c);
    conditions_compare(c);
    compare_sums(c);
    if (comparison_failed(c))
        return false;
    if (c->differs) {
        hint_at_causes(c);
    } else if (c->a->left_out + c->b->left_out > 0) {
        console_error("all else is the same, but what is left out cannot be compared");
        return false;
    } else {
        print_agreement(c);
    }
    return true;
}

static int execute(void *context, const hr_job_options *options, char **operands)
{
    (void)options;
    struct comparison *c = context;
    c->a = event_file_open(c->a_path = operands[0], c->labels);
    c->b = event_file_open(c->b_path = operands[1], c->labels);
    bool is_done = !comparison_failed(c) && check_labels(c) && compare_files(c);
    is_done &= event_file_close(c->a);
    is_done &= event_file_close(c->b);
    if (!is_done)
        return EXIT_TROUBLE;
    return c->differs ? EXIT_DIFFERENT : EXIT_SUCCESS;
}

static bool parse_tolerance(const char *option, const char *text, double *tolerance)
{
    char *end;
    *tolerance = strtod(text, &end);
    const bool is_valid = end > text && !*end && *tolerance >= 0 && isfinite(*tolerance);
    return expect_value(is_valid, option, text, "a number of 0 or more");
}

static bool take_option(void *context, int option, const char *value)
{
    struct comparison *c = context;
    if (option == OPTION_KEEP) {
        words_add_list(&c->labels, value);
        return true;
    }
    c->is_tolerant = true;
    return option == OPTION_ATOL ? parse_tolerance("--atol", value, &c->absolute)
                                 : parse_tolerance("--rtol", value, &c->relative);
}

int command_compare(int argc, char **argv)
{
    static const struct option options[] = {
        HELP_OPTION,
        {"keep", required_argument, NULL, OPTION_KEEP},
        {"atol", required_argument, NULL, OPTION_ATOL},
        {"rtol", required_argument, NULL, OPTION_RTOL},
        {0},
    };
    struct comparison comparison = {0};
    const struct command command = {
        .name = "compare",
        .usage = usage,
        .options = options,
        .compares = true,
        .take_option = take_option,
        .execute = execute,
        .least_operands = 2,
        .most_operands = 2,
        .operands = "two event files",
        .context = &comparison,
    };
    const int status = command_main(&command, argc, argv);
    words_free(&comparison.labels);
    return status;
}

/* An output that reads a file too, and a source and an output that misuse the core's calls. */
#include <hetreco/format.h>
#include <hetreco/generator.h>

#include <stdio.h>

struct letter {
    const char *heading, *file, *staged_key, *problem;
    double number;
    uint64_t size;
    uint32_t table, column;
};

#define HR_SELF struct letter
static const hr_field letter_fields[] = {
    HR_PATH(heading, NULL),
    HR_OUTPUT_PATH(file, NULL),
    HR_PARAM(staged_key, "file"),
    HR_PARAM(number, "0.25", .range = "0.125..1.5"),
    HR_PARAM(size, "1.5K", .unit = "bytes", .range = "2..2048"),
};

static void open_letter(hr_setup *setup, void *self)
{
    const struct letter *m = self;
    size_t size;
    const char *heading = hr_setup_file(setup, "heading", &size);
    const char *staged = hr_stage_file(setup, m->staged_key);
    FILE *out = heading && staged ? fopen(staged, "we") : NULL;
    if (!out)
        return;
    fprintf(out, "%s %g %g", heading, m->number, (double)m->size);
    fclose(out);
}

const hr_module probe_letter_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_OUTPUT,
    .name = "letter",
    .fields = HR_FIELDS(letter_fields),
    .open = open_letter,
};

static const hr_field peek_fields[] = {
    HR_PARAM(table, "0"),
    HR_PARAM(column, "0"),
    HR_PARAM(problem, ""),
};

static void open_peek(hr_setup *setup, void *self)
{
    const struct letter *m = self;
    if (m->problem)
        hr_inherit_problem(setup, m->problem);
}

static void run_peek(hr_batch *batch, void *self)
{
    const struct letter *m = self;
    hr_table_column(batch, m->table, m->column);
}

const hr_module probe_peek_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_OUTPUT,
    .name = "peek",
    .fields = HR_FIELDS(peek_fields),
    .open = open_peek,
    .run = run_peek,
};

struct careless {
    hr_generator generator;
    enum {
        NONE,
        DEFAULT_OF_PORT,
        FIRST_OFFSET,
        FALLING_OFFSET,
        CODE,
        EVENT,
        TABLE,
        FILE_READ,
        LATE_CHANGE,
        LATE_OFFER
    } mistake;
    struct {
        hr_problem_rows_out rows;
    } out;
    hr_label *label;
    uint32_t code;
};

#undef HR_SELF
#define HR_SELF struct careless
static const hr_field careless_fields[] = {
    HR_GENERATOR_FIELDS,
    HR_PARAM(mistake, "none",
             .choices = "none, default_of_port, first_offset, falling_offset, code, event, table, "
                        "file_read, late_change, late_offer"),
    HR_OUTPUT(rows, hr_problem_rows, "declared"),
};

static void set_up_careless(hr_setup *setup, void *self)
{
    struct careless *m = self;
    m->label = hr_offer_product(setup, "offered", &hr_problem_rows_type);
    if (m->mistake == DEFAULT_OF_PORT)
        hr_default(setup, "out.rows", "1");
}

static void open_careless(hr_setup *setup, void *self)
{
    struct careless *m = self;
    m->code = hr_inherit_problem(setup, "old");
    if (m->mistake == LATE_CHANGE)
        hr_share(setup, "out.rows", "code");
    if (m->mistake == LATE_OFFER)
        hr_offer_product(setup, "late", &hr_problem_rows_type);
}

/* For a batch of one event, and then one of two. */
static void run_careless(hr_batch *batch, void *self)
{
    const struct careless *m = self;
    if (hr_batch_events(batch).count == 1) {
        hr_provide(batch, m->label, (uint32_t[]){0, 0});
        return;
    }
    const uint32_t first = m->mistake == FIRST_OFFSET;
    const uint32_t offsets[] = {first, first + (m->mistake == FALLING_OFFSET), first};
    size_t size;
    hr_provide(batch, m->label, offsets);
    hr_record_problem(batch, m->code + (m->mistake == CODE), m->mistake == EVENT ? 2 : 0, 1);
    if (m->mistake == TABLE)
        hr_table_rows(batch, 0);
    if (m->mistake == FILE_READ)
        hr_read_file(batch, "job.ini", &size);
}

const hr_module probe_careless_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "careless",
    .fields = HR_FIELDS(careless_fields),
    .setup = set_up_careless,
    .open = open_careless,
    .next = hr_generator_next,
    .run = run_careless,
    .concurrent = true,
};

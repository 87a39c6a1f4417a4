/* The generator's readout of the outer tracker: a hit for each cell that has fired. */
#include "simulation.h"

#include <string.h>

enum { COLUMN_BITS = 10, ROW_BITS = 5, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
enum { FIRST_CAPACITY = 4096 };

/* Hits at random places on a sensor, for each crossing of it, on average. They stand for loopers,
 * delta rays and other bunch crossings, which follow the flux of soft particles. */
static const float BARREL_BACKGROUND = 2.25f, DISC_BACKGROUND = 1.3f;
static const float LARGEST_SOFT_PT = 3; /* GeV */

static uint32_t address_of(struct crossing c)
{
    return (c.sensor << ROW_BITS | c.row) << COLUMN_BITS | c.column;
}

static struct crossing cell_at(uint32_t address)
{
    return (struct crossing){
        .sensor = address >> (ROW_BITS + COLUMN_BITS),
        .row = (address >> COLUMN_BITS) % (1 << ROW_BITS),
        .column = address % (1 << COLUMN_BITS),
    };
}

static bool grow(struct simulation *s)
{
    const size_t capacity = s->deposit_capacity ? 2 * s->deposit_capacity : FIRST_CAPACITY;
    struct deposit *larger = hr_scratch(s->batch, 2 * capacity, sizeof *larger);
    if (!larger)
        return false;
    if (s->deposit_count > 0)
        memcpy(larger, s->deposits, s->deposit_count * sizeof *larger);
    s->deposits = larger;
    s->deposit_capacity = capacity;
    return true;
}

static void fire(struct simulation *s, struct crossing cell, int32_t particle)
{
    if (s->deposit_count < s->deposit_capacity || grow(s))
        s->deposits[s->deposit_count++] = (struct deposit){address_of(cell), particle};
}

static float pt_of(const struct simulation *s, int32_t particle)
{
    return particle == LST_NO_PARTICLE
               ? 0
               : s->out->particles.pt[s->first_particle + (uint32_t)particle];
}

void lst_deposit(struct simulation *s, struct crossing crossing, int32_t particle)
{
    fire(s, crossing, particle);
    if (pt_of(s, particle) > LARGEST_SOFT_PT)
        return;
    const uint32_t module = crossing.sensor / 2;
    const struct lst_cells *cells = s->surfaces.plates[module].cells[crossing.sensor % 2];
    const float mean =
        s->geometry->layer[module] < LST_FIRST_DISC ? BARREL_BACKGROUND : DISC_BACKGROUND;
    const uint32_t count = (uint32_t)hr_random_between(&s->random, mean, mean + 1);
    for (uint32_t i = 0; i < count; i++) {
        crossing.column = hr_random_below(&s->random, cells->columns);
        crossing.row = hr_random_below(&s->random, cells->rows);
        fire(s, crossing, LST_NO_PARTICLE);
    }
}

static void sort_by_digit(struct deposit *to, const struct deposit *from, size_t count, int shift)
{
    size_t next[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(from[i].address >> shift) % DIGITS + 1]++;
    for (size_t digit = 0; digit < DIGITS; digit++)
        next[digit + 1] += next[digit];
    for (size_t i = 0; i < count; i++)
        to[next[(from[i].address >> shift) % DIGITS]++] = from[i];
}

static void sort_deposits(const struct simulation *s)
{
    struct deposit *spare = s->deposits + s->deposit_capacity;
    for (int shift = 0; shift < 32; shift += 2 * DIGIT_BITS) {
        sort_by_digit(spare, s->deposits, s->deposit_count, shift);
        sort_by_digit(s->deposits, spare, s->deposit_count, shift + DIGIT_BITS);
    }
}

/* Leaves one deposit a cell: that of the hardest particle. */
static size_t merge_deposits(const struct simulation *s)
{
    struct deposit *kept = s->deposits;
    for (size_t i = 1; i < s->deposit_count; i++) {
        const struct deposit next = s->deposits[i];
        if (next.address != kept->address)
            *++kept = next;
        else if (pt_of(s, next.particle) > pt_of(s, kept->particle))
            *kept = next;
    }
    return (size_t)(kept - s->deposits) + 1;
}

static void set_hit(const struct simulation *s, size_t row, struct deposit deposit)
{
    const lst_hits_out *hits = &s->out->hits;
    const struct crossing cell = cell_at(deposit.address);
    float point[3];
    lst_centre_of_cell(&s->surfaces, cell, point);
    hits->det_id[row] = (s->geometry->det_id[cell.sensor / 2] & ~3U) + 1 + cell.sensor % 2;
    hits->x[row] = point[0];
    hits->y[row] = point[1];
    hits->z[row] = point[2];
    s->out->hit_truth.particle[row] = deposit.particle;
}

void lst_read_out(struct simulation *s)
{
    if (s->deposit_count == 0 || hr_failed(s->batch))
        return;
    sort_deposits(s);
    const size_t count = merge_deposits(s), first = s->out->hits.rows.count;
    s->deposit_count = 0;
    if (!hr_add_rows(s->batch, &s->out->hits.rows, s->event, count) ||
        !hr_add_rows(s->batch, &s->out->hit_truth.rows, s->event, count))
        return;
    for (size_t i = 0; i < count; i++)
        set_hit(s, first + i, s->deposits[i]);
}

/* lst.generator: synthetic track pieces. Each particle is found several times over, with some of
 * its hits exchanged for a neighbouring one, and some particles fly beside another. */
#include "lst.h"
#include "modules.h"

#include <hetreco/generator.h>

#include <stdlib.h>
#include <string.h>

enum {
    OUTER_LAYERS = 6,
    CHOICES = 3, /* hits that a particle's pieces may use in one layer */
    ETA_STEPS = 40,
    PHI_STEPS = 60,
    FIRST_PSEUDO_HIT = 1 << 30,
};

static const float ETA_RANGE = 2.4f;

struct generator {
    hr_generator generator;
    uint32_t particles;
    float jet_fraction;
    struct {
        lst_t5_out t5;
        lst_pls_out pls;
        lst_pt3_out pt3;
        lst_pt5_out pt5;
    } out;
};

#define HR_SELF struct generator
static const hr_field fields[] = {
    HR_GENERATOR_FIELDS,
    HR_PARAM(particles, "5000", .range = "0..1000000", .help = "5000 is like pile-up 200"),
    HR_PARAM(jet_fraction, "0.1", .range = "0..1", .help = "of particles that fly beside another"),
    HR_OUTPUT(t5, lst_t5, "lst_t5"),
    HR_OUTPUT(pls, lst_pls, "lst_pls"),
    HR_OUTPUT(pt3, lst_pt3, "lst_pt3"),
    HR_OUTPUT(pt5, lst_pt5, "lst_pt5"),
};

struct particle {
    uint32_t number;
    uint32_t inner_owner; /* whose hits it has in the innermost layers */
    float eta, phi;
    uint32_t module;
};

struct drawing {
    hr_batch *batch;
    uint32_t event;
    hr_random random;
};

static float wrapped(float phi)
{
    const float pi = (float)HR_PI;
    if (phi > pi)
        return phi - 2 * pi;
    return phi < -pi ? phi + 2 * pi : phi;
}

static void draw_particles(const struct generator *m, hr_random *random, struct particle *particles)
{
    for (uint32_t i = 0; i < m->particles; i++) {
        struct particle *p = &particles[i];
        p->number = p->inner_owner = i;
        p->eta = hr_random_between(random, -ETA_RANGE, ETA_RANGE);
        p->phi = hr_random_between(random, (float)-HR_PI, (float)HR_PI);
        if (i > 0 && hr_random_chance(random, m->jet_fraction)) {
            p->inner_owner = i - 1;
            p->eta = p[-1].eta + hr_random_bell(random, 0.02f);
            p->phi = wrapped(p[-1].phi + hr_random_bell(random, 0.02f));
        }
        const float eta_step =
            hr_clamp((p->eta / ETA_RANGE + 1) * (float)ETA_STEPS / 2, 0, ETA_STEPS - 1);
        const float phi_step =
            hr_clamp((p->phi / (float)HR_PI + 1) * (float)PHI_STEPS / 2, 0, PHI_STEPS - 1);
        p->module = (uint32_t)eta_step * PHI_STEPS + (uint32_t)phi_step;
    }
}

static int by_module(const void *a, const void *b)
{
    const struct particle *first = a, *second = b;
    if (first->module != second->module)
        return first->module < second->module ? -1 : 1;
    return first->number < second->number ? -1 : 1;
}

static uint32_t draw_hit(hr_random *random, const struct particle *p, uint32_t layer)
{
    const uint32_t owner = layer == 0 ? p->inner_owner : p->number;
    const uint32_t choice = hr_random_chance(random, 0.2f) ? 1 + hr_random_below(random, 2) : 0;
    return (owner * OUTER_LAYERS + layer) * CHOICES + choice;
}

static void draw_doublets(hr_random *random, const struct particle *p, uint32_t first_layer,
                          uint32_t *hits, uint32_t count)
{
    for (uint32_t slot = 0; slot < count; slot += 2) {
        hits[slot] = 2 * draw_hit(random, p, first_layer + slot / 2);
        hits[slot + 1] = hits[slot] + 1;
    }
}

static void set_pseudo_hits(uint32_t *hits, uint32_t seed_in_event)
{
    for (uint32_t slot = 0; slot < LST_PLS_HITS; slot++)
        hits[slot] = FIRST_PSEUDO_HIT + LST_PLS_HITS * seed_in_event + slot;
}

static void add_seed(struct drawing *d, lst_pls_out *pls, const struct particle *p)
{
    const uint32_t row = pls->rows.count;
    if (!hr_add_rows(d->batch, &pls->rows, d->event, 1))
        return;
    pls->eta[row] = p->eta + hr_random_bell(&d->random, 0.003f);
    pls->phi[row] = wrapped(p->phi + hr_random_bell(&d->random, 0.003f));
    pls->score[row] = hr_random_exponential(&d->random, 1e-3f);
    pls->is_quad[row] = hr_random_chance(&d->random, 0.75f);
    for (uint32_t slot = 0; slot < LST_PLS_HITS; slot++)
        pls->hits[row][slot] = draw_hit(&d->random, p, slot);
    if (!pls->is_quad[row])
        pls->hits[row][3] = pls->hits[row][1];
}

static void add_quintuplet(struct drawing *d, struct generator *m, const struct particle *p,
                           bool has_seed)
{
    lst_t5_out *t5 = &m->out.t5;
    lst_pt5_out *pt5 = &m->out.pt5;
    const uint32_t row = t5->rows.count, seeded_row = pt5->rows.count;
    if (!hr_add_rows(d->batch, &t5->rows, d->event, 1))
        return;
    t5->module[row] = (uint16_t)p->module;
    t5->eta[row] = p->eta + hr_random_bell(&d->random, 0.02f);
    t5->phi[row] = wrapped(p->phi + hr_random_bell(&d->random, 0.02f));
    t5->score[row] = hr_random_exponential(&d->random, 5);
    draw_doublets(&d->random, p, hr_random_below(&d->random, 2), t5->hits[row], LST_T5_HITS);
    t5->part_of_pt5[row] = has_seed && hr_random_chance(&d->random, 0.6f);
    if (!t5->part_of_pt5[row] || !hr_add_rows(d->batch, &pt5->rows, d->event, 1))
        return;
    pt5->score[seeded_row] = hr_random_exponential(&d->random, 5);
    set_pseudo_hits(pt5->hits[seeded_row], p->number);
    memcpy(pt5->hits[seeded_row] + LST_PLS_HITS, t5->hits[row], sizeof t5->hits[row]);
}

static void add_pixel_triplet(struct drawing *d, lst_pt3_out *pt3, const struct particle *p)
{
    const uint32_t row = pt3->rows.count;
    if (!hr_add_rows(d->batch, &pt3->rows, d->event, 1))
        return;
    const uint32_t first_layer = hr_random_below(&d->random, 2);
    pt3->first_layer[row] = (uint8_t)(first_layer + 1);
    pt3->score[row] = hr_random_exponential(&d->random, 5);
    set_pseudo_hits(pt3->hits[row], p->number);
    draw_doublets(&d->random, p, first_layer, pt3->hits[row] + LST_PLS_HITS, LST_T3_HITS);
}

static uint32_t draw_copies(hr_random *random)
{
    return 1 + (uint32_t)hr_random_exponential(random, 3.7f);
}

/* Most particles are too soft to cross the outer tracker, and leave only seeds. */
static void add_pieces(struct drawing *d, struct generator *m, const struct particle *p)
{
    for (uint32_t copies = draw_copies(&d->random); copies > 0; copies--)
        add_seed(d, &m->out.pls, p);
    const float fate = hr_random_between(&d->random, 0, 1);
    for (uint32_t copies = fate < 0.34f ? draw_copies(&d->random) : 0; copies > 0; copies--) {
        if (fate < 0.3f)
            add_quintuplet(d, m, p, fate < 0.24f);
        else
            add_pixel_triplet(d, &m->out.pt3, p);
    }
}

static void run(hr_batch *batch, void *self)
{
    struct generator *m = self;
    struct particle *particles = hr_scratch(batch, m->particles, sizeof *particles);
    for (uint32_t event = 0; particles && event < hr_batch_events(batch).count; event++) {
        struct drawing drawing = {batch, event, hr_generator_stream(&m->generator, batch, event)};
        draw_particles(m, &drawing.random, particles);
        qsort(particles, m->particles, sizeof *particles, by_module);
        for (uint32_t i = 0; i < m->particles; i++)
            add_pieces(&drawing, m, &particles[i]);
    }
}

const hr_module lst_generator_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "generator",
    .help = "Synthetic seeds, quintuplets, pT3 and pT5 that overlap",
    .fields = HR_FIELDS(fields),
    .next = hr_generator_next,
    .run = run,
    .concurrent = true,
};

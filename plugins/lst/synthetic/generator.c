/* lst.generator: synthetic collisions, as hits in whatever outer tracker the job has, pixel seeds,
 * and their truth. Particles start only at those azimuths at which the tracker has modules. */
#include "../modules.h"
#include "simulation.h"

enum { MOST_JET_PARTICLES = 256, DEBRIS = 3 };

/* Of a soft collision, on average, over the whole circle. */
static const float CHARGED_PARTICLES = 46, DECAYS = 4, CONVERSIONS = 8;
static const float ETA_REACH = 4, JET_ETA_REACH = 1.5f;

/* In cm. */
static const float BEAM_LENGTH = 4, BEAM_WIDTH = 0.001f, DECAY_RADIUS = 4, CONVERSION_RADIUS = 20;

/* In GeV. A kick is a momentum across the parent's direction. */
static const float LEAST_PT = 0.1f, DECAY_KICK = 0.12f, DEBRIS_KICK = 0.2f, JET_KICK = 0.6f;

static const float INTERACTION_CHANCE = 0.035f; /* in each layer of the outer tracker */
static const float CHARGED_SHARE = 0.65f;       /* of a jet's pT */

struct generator {
    hr_generator generator;
    uint32_t pileup, jets;
    float jet_pt;
    lst_geometry geometry;
    struct simulated out;
};

#define HR_SELF struct generator
static const hr_field fields[] = {
    HR_GENERATOR_FIELDS,
    HR_PARAM(pileup, "10", .range = "0..1000", .help = "soft collisions beside the hard one"),
    HR_PARAM(jets, "2", .range = "0..100", .help = "in the hard collision"),
    HR_PARAM(jet_pt, "30", .unit = "GeV", .range = "1..7000", .help = "of each; more is denser"),
    HR_CONDITIONS(geometry, lst_geometry),
    HR_OUTPUT(hits, lst_hits, "lst_hits"),
    HR_OUTPUT(seeds, lst_seeds, "lst_seeds"),
    HR_OUTPUT(particles, lst_particles, "lst_particles"),
    HR_OUTPUT(hit_truth, lst_truth_labels, "lst_hit_truth"),
    HR_OUTPUT(pixel_hit_truth, lst_truth_labels, "lst_pixel_hit_truth"),
};

struct particle {
    float pt, eta, phi;
    float x, y, z;
    int8_t charge;
    uint16_t collision;
    uint8_t origin;
};

static int8_t draw_charge(hr_random *random)
{
    return hr_random_chance(random, 0.5f) ? 1 : -1;
}

static struct particle daughter_of(hr_random *random, struct particle p, float share, float kick)
{
    const float turn = (float)(2 * HR_PI);
    p.pt *= share;
    const float spread = kick / hr_max(p.pt, 2 * kick + LEAST_PT);
    p.eta += hr_random_bell(random, spread);
    p.phi += hr_random_bell(random, spread);
    p.phi -= turn * hr_round(p.phi / turn);
    p.charge = draw_charge(random);
    return p;
}

/* Transport --------------------------------------------------------------------------------- */

static bool add_truth(struct simulation *s, const struct particle *p)
{
    lst_particles_out *truth = &s->out->particles;
    const uint32_t row = truth->rows.count;
    if (!hr_add_rows(s->batch, &truth->rows, s->event, 1))
        return false;
    truth->pt[row] = p->pt;
    truth->eta[row] = p->eta;
    truth->phi[row] = p->phi;
    truth->vx[row] = p->x;
    truth->vy[row] = p->y;
    truth->vz[row] = p->z;
    truth->charge[row] = p->charge;
    truth->collision[row] = p->collision;
    truth->origin[row] = p->origin;
    return true;
}

static struct trajectory trajectory_of(const struct particle *p)
{
    const float curvature = (float)-p->charge * GEV_PER_CM / p->pt;
    return (struct trajectory){
        p->x, p->y, p->z, hr_cos(p->phi), hr_sin(p->phi), lst_cot_of_eta(p->eta), curvature,
    };
}

static void move_to(struct particle *p, const struct trajectory *t)
{
    p->phi = hr_atan2(t->sin, t->cos);
    p->x = t->x;
    p->y = t->y;
    p->z = t->z;
}

/* Follows a particle from a surface on. If it interacts, it is left there, and this is the next
 * surface; otherwise 0. */
static uint32_t follow(struct simulation *s, struct particle *p, uint32_t first_surface)
{
    const int32_t number = (int32_t)(s->out->particles.rows.count - s->first_particle);
    if (p->pt < LEAST_PT || !add_truth(s, p))
        return 0;
    struct trajectory t = trajectory_of(p);
    if (first_surface == 0)
        lst_simulate_seeds(s, &t, number);
    for (uint32_t surface = first_surface; surface < LST_SURFACES; surface++) {
        struct crossing crossings[LST_MOST_CROSSINGS];
        const uint32_t count = lst_cross_surface(&s->surfaces, surface, &t, crossings);
        if (count == 0)
            continue;
        for (uint32_t i = 0; i < count; i++)
            lst_deposit(s, crossings[i], number);
        if (hr_random_chance(&s->random, INTERACTION_CHANCE)) {
            move_to(p, &t);
            return surface + 1;
        }
        lst_scatter(&s->random, &t);
    }
    return 0;
}

/* The debris of a nuclear interaction makes none of its own. */
static void add_particle(struct simulation *s, struct particle p)
{
    const uint32_t next_surface = follow(s, &p, 0);
    p.origin = LST_FROM_INTERACTION;
    for (uint32_t i = 0; next_surface > 0 && i < DEBRIS; i++) {
        const float share = hr_random_between(&s->random, 0, 1.0f / DEBRIS);
        struct particle debris = daughter_of(&s->random, p, share, DEBRIS_KICK);
        follow(s, &debris, next_surface);
    }
}

/* A neutral particle flies straight, and becomes two of opposite charge. */
static void add_pair(struct simulation *s, struct particle parent, uint8_t origin)
{
    const bool is_decay = origin == LST_FROM_DECAY;
    const float path =
        hr_random_exponential(&s->random, is_decay ? DECAY_RADIUS : CONVERSION_RADIUS);
    const float share = hr_random_between(&s->random, 0, 1), kick = is_decay ? DECAY_KICK : 0;
    parent.x += path * hr_cos(parent.phi);
    parent.y += path * hr_sin(parent.phi);
    parent.z += path * lst_cot_of_eta(parent.eta);
    parent.origin = origin;
    const struct particle first = daughter_of(&s->random, parent, share, kick);
    struct particle second = daughter_of(&s->random, parent, 1 - share, kick);
    second.charge = (int8_t)-first.charge;
    add_particle(s, first);
    add_particle(s, second);
}

/* Collisions -------------------------------------------------------------------------------- */

static struct particle draw_direction(struct simulation *s, struct particle p, float eta_reach)
{
    const uint32_t sector =
        s->surfaces.sectors[hr_random_below(&s->random, s->surfaces.sector_count)];
    const float turns = ((float)sector + hr_random_between(&s->random, 0, 1)) / LST_SECTORS;
    p.phi = (float)(2 * HR_PI) * (turns - 0.5f);
    p.eta = hr_random_between(&s->random, -eta_reach, eta_reach);
    return p;
}

/* A thermal spectrum. Its temperature varies, which gives it a long tail. */
static struct particle draw_soft(struct simulation *s, struct particle vertex)
{
    struct particle p = draw_direction(s, vertex, ETA_REACH);
    const float temperature = 0.15f + hr_random_exponential(&s->random, 0.15f);
    p.pt = hr_random_exponential(&s->random, temperature);
    p.pt += hr_random_exponential(&s->random, temperature);
    p.charge = draw_charge(&s->random);
    return p;
}

static void add_soft_particles(struct simulation *s, struct particle vertex)
{
    const float all = CHARGED_PARTICLES + DECAYS + CONVERSIONS;
    const float mean = all * (float)s->surfaces.sector_count / LST_SECTORS;
    const uint32_t count = (uint32_t)(0.5f + mean * hr_random_between(&s->random, 0.2f, 1.8f));
    for (uint32_t i = 0; i < count; i++) {
        const struct particle p = draw_soft(s, vertex);
        const float kind = hr_random_between(&s->random, 0, all);
        if (kind < CHARGED_PARTICLES)
            add_particle(s, p);
        else
            add_pair(s, p,
                     kind < CHARGED_PARTICLES + DECAYS ? LST_FROM_DECAY : LST_FROM_CONVERSION);
    }
}

/* A few particles take most of the momentum. All get the same kick, so the hard ones make a core.
 */
static void add_jet(struct simulation *s, struct particle vertex, float pt)
{
    struct particle axis = draw_direction(s, vertex, JET_ETA_REACH);
    axis.pt = CHARGED_SHARE * pt;
    const uint32_t count = hr_min((uint32_t)(1 + 1.3f * hr_sqrt(pt)), (uint32_t)MOST_JET_PARTICLES);
    float weights[MOST_JET_PARTICLES], total = 0;
    for (uint32_t i = 0; i < count; i++) {
        weights[i] = 0.05f + hr_random_exponential(&s->random, 1);
        total += weights[i];
    }
    for (uint32_t i = 0; i < count; i++)
        add_particle(s, daughter_of(&s->random, axis, weights[i] / total, JET_KICK));
}

static struct particle draw_vertex(hr_random *random, uint32_t collision)
{
    struct particle vertex = {.collision = (uint16_t)collision, .origin = LST_PROMPT};
    vertex.x = hr_random_bell(random, BEAM_WIDTH);
    vertex.y = hr_random_bell(random, BEAM_WIDTH);
    vertex.z = hr_random_bell(random, BEAM_LENGTH);
    return vertex;
}

static void add_event(const struct generator *m, struct simulation *s)
{
    s->random = hr_generator_stream(&m->generator, s->batch, s->event);
    s->first_particle = s->out->particles.rows.count;
    s->first_pixel_hit = s->out->pixel_hit_truth.rows.count;
    for (uint32_t collision = 0; collision <= m->pileup; collision++) {
        const struct particle vertex = draw_vertex(&s->random, collision);
        for (uint32_t jet = 0; collision == 0 && jet < m->jets; jet++)
            add_jet(s, vertex, m->jet_pt);
        add_soft_particles(s, vertex);
    }
    lst_read_out(s);
}

static void run(hr_batch *batch, void *self)
{
    struct generator *m = self;
    struct simulation s = {.batch = batch, .geometry = &m->geometry, .out = &m->out};
    if (!lst_index_surfaces(batch, &s.surfaces, &m->geometry))
        return;
    for (; s.event < hr_batch_events(batch).count && !hr_failed(batch); s.event++)
        add_event(m, &s);
}

const hr_module lst_generator_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "generator",
    .help = "Synthetic collisions with jets: hits, pixel seeds, and the particles that left them",
    .fields = HR_FIELDS(fields),
    .next = hr_generator_next,
    .run = run,
    .concurrent = true,
};

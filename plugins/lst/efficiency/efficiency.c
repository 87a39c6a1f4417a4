/* lst.efficiency: matches track candidates to true particles, and counts for the efficiency, the
 * fake rate and the duplicate rate. */
#include "../modules.h"
#include "matching.h"
#include "rates.h"

#include <hetreco/math.h>

#include <float.h>

enum preset { PRESET_HETRECO, PRESET_UPSTREAM };

struct efficiency {
    enum preset preset;
    float min_pt, max_eta, max_vertex_r, max_vertex_z;
    uint32_t origins[LST_FROM_INTERACTION + 1], origin_count;
    bool hard_scatter_only, charged_only, cut_candidates;
    float match_fraction;
    bool use_links;
    float pt_range[2], eta_range[2];
    uint32_t pt_bins, eta_bins;
    struct {
        lst_tc tc;
        lst_hits hits;
        lst_particles particles;
        lst_truth_labels hit_truth, pixel_hit_truth;
        lst_truth_links hit_links, pixel_hit_links;
    } in;
    struct {
        lst_tc_matches_out tc_matches;
        lst_particle_matches_out particle_matches;
        hr_sums rates, rates_by_pt, rates_by_eta;
    } out;
    hr_problem unknown_hit, inconsistent, not_finite;
    hr_axis log_pt_axis, eta_axis;
};

#define COUNTS "0 selected particles, 1 those found, 2 candidates, 3 fakes, 4 duplicates"

#define HR_SELF struct efficiency
static const hr_field fields[] = {
    HR_PARAM(preset, "hetreco", .choices = "hetreco, upstream",
             .help = "whose definitions give the defaults of other keys"),
    HR_PARAM(min_pt, "0.9", .range = "0..", .unit = "GeV", .help = "a selected particle has more"),
    HR_PARAM(max_eta, "", .range = "0..", .help = "its |eta| is less. Default: 2.4; upstream 4.5"),
    HR_PARAM(max_vertex_r, "2.5", .range = "0..", .unit = "cm",
             .help = "it is produced nearer to the z axis"),
    HR_PARAM(max_vertex_z, "30", .range = "0..", .unit = "cm", .help = "and at a smaller |z|"),
    HR_LIST(origins, origin_count, "", .range = "0..3",
            .help = "0 prompt, 1 decay, 2 conversion, 3 interaction. Default: 0, 1; upstream all"),
    HR_PARAM(hard_scatter_only, "", .help = "select no pile-up. Default: false; upstream true"),
    HR_PARAM(charged_only, "", .help = "select no neutral particle. Default: false; upstream true"),
    HR_PARAM(cut_candidates, "",
             .help = "min_pt and max_eta hold for the fake and duplicate rates too. "
                     "Default: false; upstream true"),
    HR_PARAM(match_fraction, "0.75", .range = "0..0.99",
             .help = "a particle matches if it owns more than this of a candidate's hits"),
    HR_PARAM(use_links, "false", .help = "read the further owners of hits from the links"),
    HR_PARAM(pt_range, "0.1, 100", .range = "1e-6..1e6", .unit = "GeV",
             .help = "of the logarithmic axis; its end bins also take what lies beyond"),
    HR_PARAM(pt_bins, "30", .range = "1..1000", .help = "on that axis"),
    HR_PARAM(eta_range, "-4.5, 4.5", .range = "-100..100", .help = "the same, for a linear axis"),
    HR_PARAM(eta_bins, "18", .range = "1..1000", .help = "on that axis"),
    HR_INPUT(tc, lst_tc, "lst_tc"),
    HR_INPUT(particles, lst_particles, "lst_particles"),
    HR_INPUT(hits, lst_hits, "lst_hits", .help = "only to check that the truth is theirs"),
    HR_INPUT(hit_truth, lst_truth_labels, "lst_hit_truth", .rows_of = "in.hits"),
    HR_INPUT(pixel_hit_truth, lst_truth_labels, "lst_pixel_hit_truth"),
    HR_INPUT(hit_links, lst_truth_links, "lst_hit_links", .help = "only with use_links"),
    HR_INPUT(pixel_hit_links, lst_truth_links, "lst_pixel_hit_links",
             .help = "only with use_links"),
    HR_OUTPUT(tc_matches, lst_tc_matches, "lst_tc_matches", .rows_of = "in.tc"),
    HR_OUTPUT(particle_matches, lst_particle_matches, "lst_particle_matches",
              .rows_of = "in.particles"),
    HR_SUMS(rates, "lst_rates", .help = COUNTS),
    HR_SUMS(rates_by_pt, "lst_rates_by_pt", .help = COUNTS "; without min_pt"),
    HR_SUMS(rates_by_eta, "lst_rates_by_eta", .help = COUNTS "; without max_eta"),
    HR_PROBLEM(unknown_hit, "a candidate has too many hits, or one beyond the rows of the truth",
               .rejects = true),
    HR_PROBLEM(inconsistent, "a label or a link names a particle or a hit that the event lacks",
               .rejects = true),
    HR_PROBLEM(not_finite, "a particle's momentum or vertex is not finite", .rejects = true),
};

/* Setup -------------------------------------------------------------------------------------- */

static float log_pt(float pt)
{
    return (float)(hr_log(hr_clamp(pt, FLT_MIN, FLT_MAX)) / LN_10);
}

static void apply_preset(hr_setup *setup, enum preset preset)
{
    const bool is_upstream = preset == PRESET_UPSTREAM;
    hr_default(setup, "max_eta", is_upstream ? "4.5" : "2.4");
    hr_default(setup, "origins", is_upstream ? "0, 1, 2, 3" : "0, 1");
    hr_default(setup, "hard_scatter_only", is_upstream ? "true" : "false");
    hr_default(setup, "charged_only", is_upstream ? "true" : "false");
    hr_default(setup, "cut_candidates", is_upstream ? "true" : "false");
}

static void add_axes(hr_setup *setup, struct efficiency *m)
{
    const hr_axis counts = {LST_RATE_COUNTS, 0, LST_RATE_COUNTS};
    m->log_pt_axis = (hr_axis){m->pt_bins, log_pt(m->pt_range[0]), log_pt(m->pt_range[1])};
    m->eta_axis = (hr_axis){m->eta_bins, m->eta_range[0], m->eta_range[1]};
    if (m->log_pt_axis.low >= m->log_pt_axis.high) {
        hr_refuse(setup, "pt_range", "must rise");
    } else if (m->eta_axis.low >= m->eta_axis.high) {
        hr_refuse(setup, "eta_range", "must rise");
    } else {
        hr_add_axis(setup, "out.rates", COUNT_AXIS, counts);
        hr_add_axis(setup, "out.rates_by_pt", PT_AXIS, m->log_pt_axis);
        hr_add_axis(setup, "out.rates_by_pt", COUNT_AXIS, counts);
        hr_add_axis(setup, "out.rates_by_eta", ETA_AXIS, m->eta_axis);
        hr_add_axis(setup, "out.rates_by_eta", COUNT_AXIS, counts);
    }
}

static void setup(hr_setup *setup, void *self)
{
    struct efficiency *m = self;
    apply_preset(setup, m->preset);
    add_axes(setup, m);
    if (m->origin_count == 0)
        hr_refuse(setup, "origins", "is empty, so no particle could be selected");
    if (!m->use_links) {
        hr_disable(setup, "in.hit_links");
        hr_disable(setup, "in.pixel_hit_links");
    }
}

/* Counting ----------------------------------------------------------------------------------- */

/* A particle or a candidate, as the sums see it. */
struct track {
    float pt, eta;
    bool passes_pt, passes_eta;
};

static struct track track_of(const struct efficiency *m, float pt, float eta, bool is_cut)
{
    return (struct track){
        .pt = pt,
        .eta = eta,
        .passes_pt = !is_cut || pt > m->min_pt,
        .passes_eta = !is_cut || hr_abs(eta) < m->max_eta,
    };
}

/* Each curve leaves out the cut on its own variable. */
static void count(const struct efficiency *m, struct track track, uint32_t what)
{
    const uint32_t pt_bin = hr_axis_bin(m->log_pt_axis, log_pt(track.pt));
    const uint32_t eta_bin = hr_axis_bin(m->eta_axis, track.eta);
    if (track.passes_pt && track.passes_eta)
        hr_sum(m->out.rates, what, 1);
    if (track.passes_eta)
        hr_sum(m->out.rates_by_pt, pt_bin * LST_RATE_COUNTS + what, 1);
    if (track.passes_pt)
        hr_sum(m->out.rates_by_eta, eta_bin * LST_RATE_COUNTS + what, 1);
}

static bool has_origin(const struct efficiency *m, uint8_t origin)
{
    for (uint32_t i = 0; i < m->origin_count; i++)
        if (m->origins[i] == origin)
            return true;
    return false;
}

/* The whole selection, but for pT and eta. */
static bool is_eligible(const struct efficiency *m, uint32_t row)
{
    const lst_particles *particles = &m->in.particles;
    const double x = particles->vx[row], y = particles->vy[row];
    if (m->hard_scatter_only && particles->collision[row] != 0)
        return false;
    if (m->charged_only && particles->charge[row] == 0)
        return false;
    return has_origin(m, particles->origin[row]) && hr_abs(particles->vz[row]) < m->max_vertex_z &&
           (float)hr_sqrt64(x * x + y * y) < m->max_vertex_r;
}

static void count_particles(const struct efficiency *m, uint32_t event)
{
    const lst_particles *particles = &m->in.particles;
    const lst_particle_matches_out *matches = &m->out.particle_matches;
    const uint32_t *offsets = particles->rows.offsets;
    for (uint32_t row = offsets[event]; row < offsets[event + 1]; row++) {
        matches->is_selected[row] = false;
        if (!is_eligible(m, row))
            continue;
        const struct track track = track_of(m, particles->pt[row], particles->eta[row], true);
        matches->is_selected[row] = track.passes_pt && track.passes_eta;
        count(m, track, LST_SELECTED);
        if (matches->n_candidates[row] > 0)
            count(m, track, LST_FOUND);
    }
}

static void count_candidates(const struct efficiency *m, uint32_t event)
{
    const lst_tc *tc = &m->in.tc;
    for (uint32_t row = tc->rows.offsets[event]; row < tc->rows.offsets[event + 1]; row++) {
        const struct track track = track_of(m, tc->pt[row], tc->eta[row], m->cut_candidates);
        count(m, track, LST_CANDIDATES);
        if (m->out.tc_matches.particle[row] < 0)
            count(m, track, LST_FAKES);
        if (m->out.tc_matches.is_duplicate[row])
            count(m, track, LST_DUPLICATES);
    }
}

/* Matching ----------------------------------------------------------------------------------- */

static struct matcher matcher_of(const struct efficiency *m, uint32_t event)
{
    const uint32_t *offsets = m->in.particles.rows.offsets;
    const lst_truth_links *outer_links = m->use_links ? &m->in.hit_links : NULL;
    const lst_truth_links *pixel_links = m->use_links ? &m->in.pixel_hit_links : NULL;
    return (struct matcher){
        .outer = hit_owners_of(&m->in.hit_truth, outer_links, event),
        .pixel = hit_owners_of(&m->in.pixel_hit_truth, pixel_links, event),
        .particle_count = offsets[event + 1] - offsets[event],
        .fraction = m->match_fraction,
    };
}

static bool is_finite(const lst_particles *particles, uint32_t row)
{
    return hr_is_finite(particles->pt[row]) && hr_is_finite(particles->eta[row]) &&
           hr_is_finite(particles->phi[row]) && hr_is_finite(particles->vx[row]) &&
           hr_is_finite(particles->vy[row]) && hr_is_finite(particles->vz[row]);
}

/* Reports the event's problems, and returns whether it has none. */
static bool check_event(const struct efficiency *m, const struct matcher *matcher, uint32_t event)
{
    const uint32_t *tc = m->in.tc.rows.offsets, *particles = m->in.particles.rows.offsets;
    const uint32_t strays = matcher_stray_truth(matcher);
    uint32_t unknown = 0, not_finite = 0;
    for (uint32_t row = tc[event]; row < tc[event + 1]; row++)
        unknown += !matcher_knows_hits(matcher, &m->in.tc, row);
    for (uint32_t row = particles[event]; row < particles[event + 1]; row++)
        not_finite += !is_finite(&m->in.particles, row);
    hr_report(m->unknown_hit, event, unknown);
    hr_report(m->inconsistent, event, strays);
    hr_report(m->not_finite, event, not_finite);
    return unknown == 0 && strays == 0 && not_finite == 0;
}

static void match_candidates(const struct efficiency *m, struct matcher *matcher, uint32_t event)
{
    const lst_tc *tc = &m->in.tc;
    const uint32_t first = m->in.particles.rows.offsets[event];
    uint32_t *n_candidates = m->out.particle_matches.n_candidates;
    for (uint32_t particle = 0; particle < matcher->particle_count; particle++)
        n_candidates[first + particle] = 0;
    for (uint32_t row = tc->rows.offsets[event]; row < tc->rows.offsets[event + 1]; row++) {
        m->out.tc_matches.particle[row] = matcher_match(matcher, tc, row);
        for (uint32_t i = 0; i < matcher->match_count; i++)
            n_candidates[first + matcher->matches[i]]++;
    }
}

/* A candidate may have several matches, and it is cheaper to find them again than to keep them. */
static void flag_duplicates(const struct efficiency *m, struct matcher *matcher, uint32_t event)
{
    const lst_tc *tc = &m->in.tc;
    const uint32_t first = m->in.particles.rows.offsets[event];
    for (uint32_t row = tc->rows.offsets[event]; row < tc->rows.offsets[event + 1]; row++) {
        bool is_duplicate = false;
        matcher_match(matcher, tc, row);
        for (uint32_t i = 0; i < matcher->match_count; i++)
            is_duplicate |= m->out.particle_matches.n_candidates[first + matcher->matches[i]] > 1;
        m->out.tc_matches.is_duplicate[row] = is_duplicate;
    }
}

static void run(hr_batch *batch, void *self)
{
    const struct efficiency *m = self;
    for (uint32_t event = 0; event < m->in.tc.rows.events; event++) {
        struct matcher matcher = matcher_of(m, event);
        if (!check_event(m, &matcher, event))
            continue;
        if (!matcher_prepare(batch, &matcher))
            return;
        match_candidates(m, &matcher, event);
        flag_duplicates(m, &matcher, event);
        count_particles(m, event);
        count_candidates(m, event);
    }
}

const hr_module lst_efficiency_module = {
    .size = sizeof(hr_module),
    .name = "efficiency",
    .help = "Matches candidates to truth, for the efficiency and the fake and duplicate rates",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
    .on_host = true,
};

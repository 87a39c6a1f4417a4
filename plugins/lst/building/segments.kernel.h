/* Line segments: a mini-doublet seeks, in the modules that its own is linked to, those that agree
 * with it in direction. */
#include "pointing.kernel.h"
#include "search.kernel.h"

enum { LS_CHUNK = 8 };

/* What a mini-doublet says of the track's direction, and how well. */
struct ls_bend {
    float bend;
    float blur; /* in a disc, an angle; else a fraction of the bend */
    float gap;
    float scattering;
} __attribute__((aligned(16)));

struct segments {
    uint64_t max_pairs;
    uint32_t max_rows;
    lst_geometry geometry;
    lst_module_lists lists;
    lst_pt_cut cut;
    struct {
        lst_md md;
    } in;
    struct {
        lst_ls_out ls;
    } out;
    hr_problem cut_down, inconsistent;

    struct doublets doublets;
    struct ls_bend *bends;
    uint32_t *bin_of;
    struct search search;
    struct {
        float *r, *z, *phi, *steep;
        float *dphi_rate; /* the most, for each cm in r; or, if negative, in z */
    } outer;
};

HR_KERNEL(ls_describe_doublets, struct segments, m)
{
    const lst_geometry *g = &m->geometry;
    HR_EACH_EVENT (span, m->in.md.rows) {
        HR_EACH (i, span) {
            const uint32_t module = module_of(&m->doublets, i), layer = g->layer[module];
            const float blur = is_disc(layer) ? LUMINOUS_Z * m->in.md.dphi_dr[i]
                                              : tilt_blur(g->drdz[module], g->gap[module]);
            const struct ls_bend bend = {m->in.md.bend[i], blur, g->gap[module],
                                         layer_scattering(layer, m->cut.pt[0])};
            m->bends[i] = bend;
            m->bin_of[i] = span.event * g->rows.count + module;
            want_range(&m->search, i, g->links[module]);
        }
    }
}

/* The largest bend of a segment that ends here. */
HR_FUNCTION float ls_bend_limit(struct doublet outer, float scattering, float pt_cut)
{
    const float blur = hr_hypot(scattering, BEAM_OFFSET / outer.r);
    return half_turn(outer.r, pt_cut) + (is_in_disc(outer) ? 0 : blur);
}

/* In the barrel, the tangent of a segment's bend is more than dphi r / dr. */
HR_KERNEL(ls_describe_partners, struct segments, m)
{
    const float pt_cut = m->cut.pt[0], most_scattering = layer_scattering(LST_FIRST_DISC, pt_cut);
    const float rounding = 1.001f;
    HR_EACH_TILE (tile, hr_block_share(m->in.md.rows.count)) {
        struct doublet_tile outer;
        HR_VECTOR (k, HR_TILE)
            outer.rows[k] = m->search.index.rows[item_in(tile, k)];
        gather_doublets(&m->doublets, &outer, 1);
        HR_EACH_LANE (place, k, tile) {
            const struct doublet b = doublet_in(&outer, k);
            const float bend = hr_min(ls_bend_limit(b, most_scattering, pt_cut) * rounding, 1.57f);
            const float in_barrel = hr_sin(bend) / (hr_cos(bend) * b.r);
            m->outer.r[place] = b.r;
            m->outer.z[place] = b.z;
            m->outer.phi[place] = b.phi;
            m->outer.steep[place] = steepening(b.r, pt_cut);
            m->outer.dphi_rate[place] = is_in_disc(b) ? -bend / hr_abs(b.z) : in_barrel;
        }
    }
}

HR_FUNCTION float ls_radial_margin(float r)
{
    return r < 60 ? PS_PITCH : STRIP_PITCH;
}

/* The windows in r-z are final. That in phi is a little wide. */
HR_FUNCTION bool ls_may_follow(const struct segments *m, struct doublet inner, size_t place)
{
    const float r = m->outer.r[place], z = m->outer.z[place], steep = m->outer.steep[place];
    const float rate = m->outer.dphi_rate[place];
    const bool in_disc = rate < 0;

    const float z_margin = 2 * (inner.layer <= 2 ? PS_PITCH : STRIP_PITCH);
    const float r_margin = ls_radial_margin(inner.r) + ls_radial_margin(r);
    const bool fits_barrel = is_in_barrel_window(inner, r, z, steep, z_margin);
    const bool fits_disc = (inner.z * z >= 0) & (r >= inner.r - r_margin / 2) &
                           is_in_disc_window(inner, r, z, steep, r_margin);

    const float most_dphi = hr_abs(rate * (in_disc ? z - inner.z : r - inner.r));
    return ((in_disc & fits_disc) | (!in_disc & fits_barrel)) &
           (hr_abs(hr_delta_phi(m->outer.phi[place], inner.phi)) <= most_dphi);
}

HR_KERNEL(ls_sieve, struct segments, m)
{
    const struct search_list *chunks = &m->search.list;
    HR_EACH (chunk, hr_block_share(chunks->rows.count)) {
        const struct doublet inner = m->doublets.table[chunks->seekers[chunk]];
        const size_t first = chunks->partners[chunk];
        uint32_t passed = 0;
        HR_VECTOR (k, LS_CHUNK)
            passed |= bit_if(ls_may_follow(m, inner, first + k), k);
        sieve_chunk(&m->search, chunk, passed);
    }
}

HR_FUNCTION float ls_foreshortening(struct doublet doublet)
{
    return is_in_disc(doublet) ? hr_abs(doublet.z) / doublet.r : 1;
}

HR_FUNCTION bool ls_agrees(struct doublet doublet, struct ls_bend own, float bend, float turn,
                           float variance)
{
    const float blur = own.blur * (is_in_disc(doublet) ? 1 : turn);
    return hr_abs(own.bend - bend) < turn + hr_sqrt(variance + square(blur));
}

HR_FUNCTION bool ls_passes(struct doublet a, struct doublet b, struct ls_bend inner,
                           struct ls_bend outer, float pt_cut)
{
    const float bend = segment_bend(a, b), limit = ls_bend_limit(b, inner.scattering, pt_cut);
    const float turn = half_turn(length_of(minus(b.at, a.at)), pt_cut);
    const float resolution = RESOLUTION / inner.gap * (ls_foreshortening(a) + ls_foreshortening(b));
    const float variance = square(resolution) + square(inner.scattering);
    return (hr_abs(hr_delta_phi(b.phi, a.phi)) <= limit) & (hr_abs(bend) <= limit) &
           (hr_abs(inner.bend - outer.bend) < turn + hr_sqrt(variance)) &
           ls_agrees(a, inner, bend, turn, variance) & ls_agrees(b, outer, bend, turn, variance);
}

HR_KERNEL(ls_test, struct segments, m)
{
    const struct search_list *pairs = &m->search.list;
    const float pt_cut = m->cut.pt[0];
    HR_EACH_TILE (tile, hr_block_share(pairs->rows.count)) {
        struct doublet_tile ends[2];
        float bends[2][FIELDS_OF(struct ls_bend)][HR_TILE];
        for (size_t k = 0; k < HR_TILE; k++) {
            ends[0].rows[k] = pairs->seekers[item_in(tile, k)];
            ends[1].rows[k] = pairs->partners[item_in(tile, k)];
        }
        gather_doublets(&m->doublets, ends, 2);
        HR_UNROLLED (i, 2)
            gather(bends[i], FIELDS_OF(struct ls_bend), m->bends, ends[i].rows);
        HR_VECTOR (k, HR_TILE) {
            struct ls_bend inner, outer;
            load_lane(&inner, bends[0], FIELDS_OF(struct ls_bend), k);
            load_lane(&outer, bends[1], FIELDS_OF(struct ls_bend), k);
            pairs->counts[(size_t)tile.begin + k] =
                ls_passes(doublet_in(&ends[0], k), doublet_in(&ends[1], k), inner, outer, pt_cut);
        }
    }
}

HR_KERNEL(ls_fill, struct segments, m)
{
    const lst_ls_out *ls = &m->out.ls;
    HR_EACH_EVENT (span, ls->rows) {
        const uint32_t first_md = m->in.md.rows.offsets[span.event];
        HR_EACH (i, span) {
            const uint32_t md[2] = {m->search.list.seekers[i], m->search.list.partners[i]};
            copy_hits(ls->hits[i], &m->in.md, md, 2);
            HR_UNROLLED (j, 2)
                ls->md[i][j] = md[j] - first_md;
        }
    }
}

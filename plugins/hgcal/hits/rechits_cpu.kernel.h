/* hgcal.rechits with x86 vectors, since a compiler looks up each hit's constants on its own.
 * A batch with a problem, and any other processor, gets the portable kernel. */
#include "../../common/x86.kernel.h"
#include "rechits.kernel.h"

#if X86_BITS

struct hit_constants {
    x86_floats weight, scale, noise;
};

#if X86_BITS == 512

/* A wafer type's layers fit in two registers. Only the lowest five bits of `kinds` count. */
HR_FUNCTION x86_floats by_layer(const float *table, x86_words kinds)
{
    return _mm512_permutex2var_ps(_mm512_loadu_ps(table), (x86_bits)kinds,
                                  _mm512_loadu_ps(table + X86_LANES));
}

/* All wafer types have the first one's weights; one that does not exist shows by its noise. */
HR_FUNCTION struct hit_constants constants_of(const struct rechits *m, size_t i, bool is_silicon)
{
    const x86_words ids = x86_load(m->in.hits.detid + i);
    const x86_words layers =
        ids >> (is_silicon ? HGCAL_SILICON_LAYER_SHIFT : HGCAL_SCINTILLATOR_LAYER_SHIFT);
    const x86_words types = (ids >> HGCAL_WAFER_TYPE_SHIFT) % (is_silicon ? HGCAL_WAFER_TYPES : 1);
    x86_floats noise = by_layer(m->cells.noise, layers);
    for (uint32_t type = 1; is_silicon && type < HGCAL_WAFER_TYPES; type++) {
        const __mmask16 is_of_type =
            _mm512_cmpeq_epi32_mask((x86_bits)types, (x86_bits)x86_repeat(type));
        noise = _mm512_mask_mov_ps(noise, is_of_type,
                                   by_layer(m->cells.noise + type * HGCAL_LAYER_CODES, layers));
    }
    return (struct hit_constants){by_layer(m->cells.weight, layers),
                                  x86_pick_of_four(m->scale, types), noise};
}

#else

/* Hits come sorted by id, so a vector's kinds are mostly among the few from its first on. */
HR_FUNCTION struct hit_constants constants_of(const struct rechits *m, size_t i, bool is_silicon)
{
    const x86_words ids = x86_load(m->in.hits.detid + i);
    const x86_words kinds = is_silicon ? SILICON_KIND(ids) : SCINTILLATOR_KIND(ids);
    const uint32_t first = cell_kind(m->in.hits.detid[i], is_silicon);
    const x86_words beyond = kinds - first;
    struct hit_constants found = {
        _mm256_permutevar8x32_ps(_mm256_loadu_ps(m->cells.weight + first), (x86_bits)beyond),
        x86_pick_of_four(m->scale, kinds / HGCAL_LAYER_CODES),
        _mm256_permutevar8x32_ps(_mm256_loadu_ps(m->cells.noise + first), (x86_bits)beyond)};
    if (__builtin_expect(x86_any(beyond / X86_LANES), 0)) {
        found.weight = _mm256_i32gather_ps(m->cells.weight, (x86_bits)kinds, sizeof(float));
        found.noise = _mm256_i32gather_ps(m->cells.noise, (x86_bits)kinds, sizeof(float));
    }
    return found;
}

#endif

/* From row i on. Gives the hits' signal over noise, and something other than 0 where a hit may have
 * a problem. */
HR_FUNCTION x86_words make_energies(const struct rechits *m, size_t i, bool is_silicon,
                                    x86_floats *ratio)
{
    const struct hit_constants constants = constants_of(m, i, is_silicon);
    const x86_floats mev = VECTOR(loadu_ps)(m->in.hits.amplitude + i) * constants.weight;
    const x86_floats energy = mev * 0.001f * constants.scale;
    *ratio = energy / constants.noise;
    VECTOR(storeu_ps)(m->out.hits.energy + i, energy);
    x86_store(m->out.hits.flags + i, x86_repeat(HGCAL_RECHIT_GOOD));
    return x86_load(m->in.hits.detid + i) >> HGCAL_DETECTOR_SHIFT ^ detector_code(m);
}

HR_FUNCTION x86_words make_errors(const struct rechits *m, size_t i, bool is_silicon,
                                  x86_floats ratio)
{
    const x86_floats jitter = VECTOR(loadu_ps)(m->in.hits.jitter + i), none = VECTOR(set1_ps)(-1);
    const x86_floats term = m->time_noise_term / x86_clamp(ratio, m->time_min_son, m->time_max_son);
    const x86_floats error = VECTOR(sqrt_ps)(term * term + m->time_const_term * m->time_const_term);
    const x86_floats steps = x86_clamp(ratio, 0, MOST_SON) * SON_STEPS + NEARLY_HALF;
    VECTOR(storeu_ps)
    (m->out.hits.time_error + i,
     is_silicon ? x86_choose((x86_words)(jitter >= 0), error, none) : none);
    x86_store_bytes(m->out.hits.signal_over_noise + i, (x86_words)VECTOR(cvttps_epi32)(steps));
    /* Without noise the ratio is not finite either. Only a finite number times 0 is 0 or -0. */
    return (x86_words)((ratio + jitter) * 0) << 1;
}

enum { LAG = 2 };

/* The three slow divisions of a hit follow from one another, so a vector's errors are made while
 * the energies of a later one are. The last vectors overlap. */
HR_FUNCTION bool make_sound_rechits(const struct rechits *m, bool is_silicon)
{
    const size_t last = m->in.hits.rows.count - X86_LANES;
    x86_floats ratios[LAG + 1];
    x86_words doubts = {0};
    HR_UNROLLED (k, LAG)
        doubts |= make_energies(m, hr_min((size_t)k * X86_LANES, last), is_silicon, &ratios[k]);
    for (size_t i = 0; i < m->in.hits.rows.count; i += X86_LANES) {
        doubts |= make_energies(m, hr_min(i + LAG * X86_LANES, last), is_silicon, &ratios[LAG]);
        doubts |= make_errors(m, hr_min(i, last), is_silicon, ratios[0]);
        HR_UNROLLED (k, LAG)
            ratios[k] = ratios[k + 1];
    }
    return !x86_any(doubts);
}

#endif

#if HR_ON_CPU
HR_KERNEL(rechits_make_cpu, struct rechits, m)
{
#if X86_BITS
    const bool is_silicon = m->subdetector != SUBDETECTOR_HEB;
    if (m->in.hits.rows.count >= X86_LANES &&
        (is_silicon ? make_sound_rechits(m, true) : make_sound_rechits(m, false)))
        return;
#endif
    rechits_make_body(m);
}
#endif

/* CMSSW's limits, by the layers that a piece crosses. A value must be below its limit. */
#ifndef PLUGINS_LST_LIMITS_KERNEL_H
#define PLUGINS_LST_LIMITS_KERNEL_H

#include "doublet.kernel.h"

#define ANY __FLT_MAX__
#define NONE 0.0f

/* The layers as the digits of one number. Five fit a float. */
HR_FUNCTION float sequence_of(const float *layers, int count)
{
    float sequence = 0;
    HR_UNROLLED (i, count)
        sequence = sequence * (LST_LAST_LAYER + 1) + layers[i];
    return sequence;
}

HR_FUNCTION float sequence_through(const struct doublet *doublets, int count)
{
    float layers[5];
    HR_UNROLLED (i, count)
        layers[i] = doublets[i].layer;
    return sequence_of(layers, count);
}

struct t3_limit {
    float layers[3];
    float residual; /* in z, of the middle hit from the line between the others */
};

HR_CONSTANT struct t3_limit T3_LIMITS[] = {
    {{1, 2, 3}, 0.53f},   {{2, 3, 4}, 1.21f},   {{3, 4, 5}, 2.7f}, {{4, 5, 6}, 3.06f},
    {{1, 2, 7}, 1},       {{1, 7, 8}, 1},       {{2, 3, 7}, 1},    {{2, 7, 8}, 1},
    {{7, 8, 9}, 1},       {{8, 9, 10}, 1},      {{9, 10, 11}, 1},  {{12, 13, 14}, NONE},
    {{13, 14, 15}, NONE}, {{14, 15, 16}, NONE},
};

/* The tables are searched without a branch, for many pieces at once. */
HR_FUNCTION float t3_residual_limit(float first, float second, float third)
{
    const float layers[3] = {first, second, third}, sequence = sequence_of(layers, 3);
    float limit = 5;
    HR_UNROLLED (i, (int)HR_COUNT(T3_LIMITS))
        limit = sequence == sequence_of(T3_LIMITS[i].layers, 3) ? T3_LIMITS[i].residual : limit;
    return limit;
}

/* How well a piece must fit a seed: in r-z, in r-phi, and from its own circle inward. */
struct seed_limits {
    float rz, rphi, inward;
};

struct pt3_limits {
    float layers[3];
    struct seed_limits seed;
};

HR_CONSTANT struct pt3_limits PT3_LIMITS[] = {
    {{1, 2, 3}, {9.4377f, 10.6211f, 1370.01f}},  {{1, 2, 7}, {9.9975f, 5.304f, 5492.11f}},
    {{1, 7, 8}, {8.6369f, 4.617f, 29064.13f}},   {{2, 3, 4}, {8.6923f, 18.509f, 4160.41f}},
    {{2, 3, 7}, {37.945f, 9.244f, 12634.22f}},   {{2, 3, 12}, {43.0167f, 0.287f, 353821.7f}},
    {{2, 7, 8}, {11.9672f, 8.046f, 33393.26f}},  {{2, 7, 13}, {16.2133f, 0.435f, 935179.6f}},
    {{7, 8, 9}, {3.9263f, 8.046f, 22016.81f}},   {{7, 8, 14}, {ANY, 0.575f, 935179.6f}},
    {{8, 9, 10}, {13.6067f, 7.003f, 29064.13f}}, {{8, 9, 15}, {5.5953f, 0.5f, 935179.6f}},
};

struct t5_limits {
    float layers[5];
    float rz, tight_rz, rphi;
    struct seed_limits seed;
};

/* CMSSW lists limits in r-z for seeds and layers 2, 3, 7, but never reaches them. Nor does it reach
 * those in r-phi for layers 1, 2, 3, 4. */
HR_CONSTANT struct t5_limits T5_LIMITS[3 * 7] = {
    {{1, 2, 3, 4, 5}, 29.035f, 15.627f, ANY, {225.322f, 129.3f, 595.545f}},
    {{1, 2, 3, 4, 12}, 23.037f, 14.64f, ANY, {392.654f, 97.948f, 786.173f}},
    {{1, 2, 3, 7, 8}, 44.247f, 27.824f, 0.01026f, {196.111f, 74.198f, 112.537f}},
    {{1, 2, 3, 7, 13}, 33.752f, 18.145f, 0.06238f, {595.546f, 56.21f, 581.339f}},
    {{1, 2, 3, 12, 13}, 21.213f, 13.308f, 0.06238f, {451.141f, 48.921f, 451.141f}},
    {{1, 2, 7, 8, 9}, ANY, 116.148f, 0.0236f, {518.339f, 42.578f, 786.173f}},
    {{1, 2, 7, 8, 14}, 52.561f, 19.352f, 0.07167f, {451.141f, 37.058f, 1192.402f}},
    {{1, 2, 7, 13, 14}, 13.76f, 10.392f, 0.08234f, {297.446f, 21.265f, 225.322f}},
    {{1, 7, 8, 9, 10}, ANY, 111.39f, 0.01788f, {341.75f, 32.253f, 1037.817f}},
    {{1, 7, 8, 9, 15}, 37.941f, 18.351f, 0.08234f, {341.75f, 37.058f, 1808.536f}},
    {{2, 3, 4, 5, 6}, 8.803f, 6.065f, 0.08234f, {112.537f, 170.68f, 684.253f}},
    {{2, 3, 4, 5, 12}, 7.93f, 5.693f, 0.1087f, {341.75f, 129.3f, 684.253f}},
    {{2, 3, 4, 12, 13}, 7.626f, 5.473f, 0.1087f, {392.655f, 97.947f, 684.253f}},
    {{2, 3, 7, 8, 14}, 23.748f, 23.73f, 0.07167f, {ANY, 74.2f, 518.34f}},
    {{2, 3, 7, 13, 14}, 17.945f, 10.772f, 0.06238f, {ANY, 48.92f, 451.141f}},
    {{2, 7, 8, 9, 10}, ANY, NONE, 0.00512f, {8.046f, 37.06f, 74.2f}},
    {{2, 7, 8, 9, 15}, 41.036f, 24.662f, 0.04112f, {451.141f, 48.92f, 1808.536f}},
    {{2, 7, 8, 14, 15}, 14.092f, 8.866f, 0.06238f, {518.339f, 42.58f, 2077.92f}},
    {{7, 8, 9, 10, 11}, ANY, 94.47f, 0.01788f, {64.578f, 42.58f, 1574.076f}},
    {{7, 8, 9, 10, 16}, 37.956f, 22.099f, 0.04725f, {85.25f, 37.06f, 5492.11f}},
    {{7, 8, 9, 15, 16}, 11.622f, 7.992f, 0.04725f, {85.25f, 37.06f, 2743.037f}},
};

HR_FUNCTION struct seed_limits either_limits(bool is_first, struct seed_limits a,
                                             struct seed_limits b)
{
    const struct seed_limits chosen = {is_first ? a.rz : b.rz, is_first ? a.rphi : b.rphi,
                                       is_first ? a.inward : b.inward};
    return chosen;
}

HR_FUNCTION struct seed_limits pt3_limits_of(const struct doublet doublets[3])
{
    const float sequence = sequence_through(doublets, 3);
    struct seed_limits limits = {ANY, ANY, ANY};
    HR_UNROLLED (i, (int)HR_COUNT(PT3_LIMITS))
        limits = either_limits(sequence == sequence_of(PT3_LIMITS[i].layers, 3), PT3_LIMITS[i].seed,
                               limits);
    return limits;
}

/* In three parts, each short enough to be unrolled. */
HR_FUNCTION struct t5_limits t5_limits_of(const struct doublet doublets[5])
{
    const float sequence = sequence_through(doublets, 5);
    struct t5_limits limits = {{0}, ANY, NONE, ANY, {ANY, ANY, ANY}};
    HR_UNROLLED (part, 3) {
        HR_UNROLLED (i, 7) {
            const struct t5_limits *row = &T5_LIMITS[3 * i + part];
            const bool is_it = sequence == sequence_of(row->layers, 5);
            limits.rz = is_it ? row->rz : limits.rz;
            limits.tight_rz = is_it ? row->tight_rz : limits.tight_rz;
            limits.rphi = is_it ? row->rphi : limits.rphi;
            limits.seed = either_limits(is_it, row->seed, limits.seed);
        }
    }
    return limits;
}

/* By what fraction the curvature of an inner and of an outer circle may be wrong. */
struct curvature_errors {
    float inner, outer;
};

/* Of a quintuplet's first and middle three hits. By its number of discs, then below or above
 * HIGH_PT. The last row is for two discs after a start in layer 2. */
HR_CONSTANT struct curvature_errors T5_CURVATURE_ERRORS[7][2] = {
    {{0.1512f, 0.1781f}, {0.4449f, 0.4033f}}, {{0.1781f, 0.2167f}, {0.4750f, 0.3903f}},
    {{0.178f, 0.507f}, {0.178f, 0.507f}},     {{0.6376f, 2.1381f}, {12.9173f, 5.17f}},
    {{1.9382f, 3.728f}, {23.2713f, 21.798f}}, {{1.9382f, 2.2091f}, {22.5226f, 21.0966f}},
    {{0.2097f, 0.8557f}, {0.2097f, 0.8557f}},
};

/* Of a seed and a triplet, likewise. */
HR_CONSTANT struct curvature_errors SEED_CURVATURE_ERRORS[4][2] = {
    {{0.17235f, 0.15624f}, {0.6375f, 0.6588f}},
    {{0.19644f, 0.45972f}, {0.6805f, 0.8557f}},
    {{0.255181f, 1.59294f}, {2.2091f, 2.3548f}},
    {{0.26367f, 1.7006f}, {2.286f, 2.436f}},
};

HR_FUNCTION struct curvature_errors t5_curvature_errors(uint32_t discs, float first_layer, float pt)
{
    const int pattern = ((discs == 2) & (first_layer == 2)) ? 6 : (int)discs;
    struct curvature_errors errors = {0, 0};
    HR_UNROLLED (i, (int)HR_COUNT(T5_CURVATURE_ERRORS)) {
        const struct curvature_errors low = T5_CURVATURE_ERRORS[i][0],
                                      high = T5_CURVATURE_ERRORS[i][1];
        const float inner = pt > HIGH_PT ? high.inner : low.inner;
        const float outer = pt > HIGH_PT ? high.outer : low.outer;
        errors.inner = pattern == i ? inner : errors.inner;
        errors.outer = pattern == i ? outer : errors.outer;
    }
    return errors;
}

HR_FUNCTION uint32_t discs_among(const struct doublet *doublets, int count)
{
    uint32_t discs = 0;
    HR_UNROLLED (i, count)
        discs += is_in_disc(doublets[i]);
    return discs;
}

#endif

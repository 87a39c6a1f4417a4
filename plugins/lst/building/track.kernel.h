/* What all stages assume of a track and of the detector that it crosses. The numbers are CMSSW's.
 */
#ifndef PLUGINS_LST_TRACK_KERNEL_H
#define PLUGINS_LST_TRACK_KERNEL_H

#include "../conditions/maps.h"
#include "../lst.h"
#include "../magnet.h"
#include "circle.kernel.h"

#define LUMINOUS_Z 15.0f /* collisions are no further from the centre */
#define BEAM_OFFSET 0.1f /* nor further from the axis */
#define PS_PITCH 0.15f   /* the length of a macro-pixel */
#define STRIP_PITCH 5.0f /* and of a strip in a 2S module */
#define RESOLUTION 0.02f /* across the strips */

#define HIGH_PT 2.0f   /* above this, radii need agree less well */
#define NO_FIT_PT 5.0f /* above this, most chi2 are not cut */

HR_FUNCTION bool is_disc(uint32_t layer)
{
    return layer >= LST_FIRST_DISC;
}

HR_FUNCTION bool is_disc_2s(uint32_t layer)
{
    return layer >= LST_FIRST_DISC_2S;
}

HR_FUNCTION bool is_2s(uint32_t layer)
{
    return ((layer >= LST_FIRST_BARREL_2S) & !is_disc(layer)) | is_disc_2s(layer);
}

HR_FUNCTION float pitch_of(uint32_t layer)
{
    return is_2s(layer) ? STRIP_PITCH : PS_PITCH;
}

/* Half the diagonal of the largest sensor is 6.8 cm. */
HR_FUNCTION bool is_on_module(const lst_geometry *geometry, size_t module, float x, float y,
                              float z)
{
    const float *centre = geometry->lower_centre[module];
    return square(x - centre[0]) + square(y - centre[1]) + square(z - centre[2]) < square(8);
}

/* The angle by which multiple scattering may turn a track within a layer. */
HR_FUNCTION float layer_scattering(uint32_t layer, float pt_cut)
{
    const float outer = layer == 5 ? 0.0032f : 0.0034f, inner = layer == 1 ? 0.0052f : 0.0038f;
    const float in_barrel = layer <= 2 ? inner : outer;
    return 3 * (is_disc(layer) ? 0.006f : in_barrel) / pt_cut;
}

/* In a tilted module, the length of a pixel blurs a bend by this fraction. Else it is 0. */
HR_FUNCTION float tilt_blur(float drdz, float gap)
{
    return PS_PITCH / 2 * drdz / (gap * hr_hypot(1, drdz));
}

HR_FUNCTION float half_turn_sine(float chord, float pt)
{
    return hr_min(chord * (GEV_PER_CM / 2 / pt), 0.95f);
}

/* The angle between a chord and a track of this pT. */
HR_FUNCTION float half_turn(float chord, float pt)
{
    return arcsine(half_turn_sine(chord, pt));
}

/* How much steeper in r-z than a straight line a track at the cut on pT gets by radius r. */
HR_FUNCTION float steepening(float r, float pt_cut)
{
    const float sine = half_turn_sine(r, pt_cut);
    return sine / (hr_sqrt(1 - sine * sine) * arcsine(sine));
}

/* No NaN may be stored, and none should pass for a good score. */
HR_FUNCTION float finite_score(float score)
{
    return hr_min(score, 1e30f);
}

#endif

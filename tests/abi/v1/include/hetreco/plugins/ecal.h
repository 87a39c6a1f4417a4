/* Products and conditions of the Phase-2 ECAL barrel. */
#ifndef HETRECO_ECAL_H
#define HETRECO_ECAL_H

#include <hetreco/product.h>

enum {
    ECAL_SAMPLES = 16, /* 6.25 ns apart; an in-time pulse peaks at sample 5 */
    ECAL_ADC_MASK = 0xfff,
    ECAL_GAIN_BIT = 0x1000, /* set if the sample was read at gain 1, not 10 */
    ECAL_RINGS = 170,
    ECAL_CRYSTALS_PER_RING = 360,
    ECAL_CRYSTALS = ECAL_RINGS * ECAL_CRYSTALS_PER_RING,
    ECAL_SAMPLES_PER_CROSSING = 4,
    ECAL_CROSSINGS = 5, /* that a multifit knows: -2 to 2 */
    ECAL_IN_TIME = 2,   /* the place of crossing 0 among them */
};

/* The flags of an uncalibrated hit. */
enum {
    ECAL_UNCALIB_POOR_RECO = 1 << 0,
    ECAL_UNCALIB_SATURATED = 1 << 1,
    ECAL_UNCALIB_OUT_OF_TIME = 1 << 2,
    ECAL_UNCALIB_LEADING_EDGE = 1 << 3,
    ECAL_UNCALIB_GAIN_6_SEEN = 1 << 4,
    ECAL_UNCALIB_GAIN_1_SEEN = 1 << 5,
};

/* The flags of a rec hit. */
enum {
    ECAL_HIT_GOOD = 1 << 0,
    ECAL_HIT_POOR_RECO = 1 << 1,
    ECAL_HIT_OUT_OF_TIME = 1 << 2,
    ECAL_HIT_NOISY = 1 << 4,
    ECAL_HIT_POOR_CALIBRATION = 1 << 5,
    ECAL_HIT_SATURATED = 1 << 6,
    ECAL_HIT_LEADING_EDGE = 1 << 7,
    ECAL_HIT_FROM_NEIGHBOURS = 1 << 8,
    ECAL_HIT_FROM_TOWER = 1 << 9,
    ECAL_HIT_DEAD = 1 << 10,
    ECAL_HIT_GAIN_6_SEEN = 1 << 16,
    ECAL_HIT_GAIN_1_SEEN = 1 << 17,
};

#define ECAL_DIGIS_COLUMNS_(X)             \
    X(uint32_t, id, , "", "crystal DetId") \
    X(uint16_t, samples, [ECAL_SAMPLES], "", "ADC in bits 0-11, gain in bit 12")
HR_PRODUCT(ecal_digis, "ecal.digis", ECAL_DIGIS_COLUMNS_);

#define ECAL_UNCALIB_RECHITS_COLUMNS_(X)                                     \
    X(uint32_t, id, , "", "crystal DetId")                                   \
    X(float, amplitude, , "0.1 count", "weighted sum of the samples")        \
    X(float, amplitude_error, , "0.1 count", "always 1")                     \
    X(float, jitter, , "0.1 count ns", "minus the amplitude times the time") \
    X(uint32_t, flags, , "", "bit 5: gain 1 was seen")
HR_PRODUCT(ecal_uncalib_rechits, "ecal.uncalib_rechits", ECAL_UNCALIB_RECHITS_COLUMNS_);

#define ECAL_RECHITS_COLUMNS_(X)                                      \
    X(uint32_t, id, , "", "crystal DetId")                            \
    X(float, energy, , "GeV", "-1 if the channel is excluded")        \
    X(float, time, , "ns", "a true time only with time_from = ratio") \
    X(uint32_t, flags, , "", "as in CMSSW's EcalRecHit; bit 0: good") \
    X(uint32_t, extra, , "", "the error of the energy, packed in bits 8-20")
HR_PRODUCT(ecal_rechits, "ecal.rechits", ECAL_RECHITS_COLUMNS_);

#define ECAL_MULTIFIT_RECHITS_COLUMNS_(X)                                      \
    X(uint32_t, id, , "", "crystal DetId")                                     \
    X(float, amplitude, , "count", "of the in-time pulse")                     \
    X(float, amplitude_error, , "count", "0 unless it was computed")           \
    X(float, chi2, , "", "of the fit")                                         \
    X(float, bx_amplitudes, [ECAL_CROSSINGS], "count", "of crossings -2 to 2") \
    X(uint32_t, flags, , "", "bit 0: the fit failed; bit 1: saturated, and not fitted")
HR_PRODUCT(ecal_multifit_rechits, "ecal.multifit_rechits", ECAL_MULTIFIT_RECHITS_COLUMNS_);

#define ECAL_TRUTH_COLUMNS_(X)                                               \
    X(uint32_t, id, , "", "crystal DetId")                                   \
    X(float, amplitude, , "count", "of the in-time pulse, with its pile-up") \
    X(float, time, , "ns", "by which that pulse is late; 0 if there is none")
HR_PRODUCT(ecal_truth, "ecal.truth", ECAL_TRUTH_COLUMNS_);

/* A row for each crystal, by hashed index. */
#define ECAL_CALIBRATION_COLUMNS_(X)                                                \
    X(float, intercalib, , "", "factor on the energy")                              \
    X(float, laser_correction, , "", "factor on the energy, for lost transparency") \
    X(float, time_calib, , "ns", "added to the time")                               \
    X(uint16_t, channel_status, , "", "the code is in bits 0-4")
HR_PRODUCT(ecal_calibration, "ecal.calibration", ECAL_CALIBRATION_COLUMNS_);

#endif

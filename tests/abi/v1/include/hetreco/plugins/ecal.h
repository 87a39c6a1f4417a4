/* Products of the Phase-2 ECAL barrel. */
#ifndef HETRECO_ECAL_H
#define HETRECO_ECAL_H

#include <hetreco/product.h>

enum {
    ECAL_SAMPLES = 16, /* 6.25 ns apart; an in-time pulse peaks at sample 5 */
    ECAL_ADC_MASK = 0xfff,
    ECAL_GAIN_BIT = 0x1000, /* set if the sample was read at gain 1, not 10 */
    ECAL_GAIN_1_SEEN = 32,  /* in the flags of a hit */
};

#define ECAL_DIGIS(X)                      \
    X(uint32_t, id, , "", "crystal DetId") \
    X(uint16_t, samples, [ECAL_SAMPLES], "", "ADC in bits 0-11, gain in bit 12")
HR_PRODUCT(ecal_digis, "ecal.digis", ECAL_DIGIS);

#define ECAL_UNCALIB_RECHITS(X)                                              \
    X(uint32_t, id, , "", "crystal DetId")                                   \
    X(float, amplitude, , "0.1 count", "weighted sum of the samples")        \
    X(float, amplitude_error, , "0.1 count", "always 1")                     \
    X(float, jitter, , "0.1 count ns", "minus the amplitude times the time") \
    X(uint32_t, flags, , "", "bit 5: gain 1 was seen")
HR_PRODUCT(ecal_uncalib_rechits, "ecal.uncalib_rechits", ECAL_UNCALIB_RECHITS);

#endif

/* The solenoid's field, taken to be 3.8 T everywhere. */
#ifndef PLUGINS_LST_MAGNET_H
#define PLUGINS_LST_MAGNET_H

#define GEV_PER_CM (2.99792458e-3f * 3.8f) /* pT over the radius of its circle */

#endif

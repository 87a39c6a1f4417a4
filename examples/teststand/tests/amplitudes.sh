#!/bin/sh
# The weights should find each pulse of pulses.txt to within two counts. Amplitudes are in tenths.
set -eu
"$HETRECO" run example.ini --set out.file=build/amplitudes.csv
echo 1..3
awk -F, 'BEGIN { split("0 100 2000", counts, " ") }
    NR > 1 {
        error = $3 / 10 - counts[$1]
        print (error > -2 && error < 2 ? "ok" : "not ok"), $1, "-", counts[$1], "counts"
    }' build/amplitudes.csv

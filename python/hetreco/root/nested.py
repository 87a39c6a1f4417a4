"""Branches of vector<vector<int>>. uproot decodes them too, but goes through each file's first
entry in Python, which at pile-up 200 takes as long as thirty more events."""

import awkward as ak
import numpy as np
from awkward.forth import ForthMachine64

from ..table import Values, offsets_of

TYPE_NAME = "std::vector<std::vector<int32_t>>"

# An entry is a header of six bytes and a count of lists; a list is a count and its values.
_PROGRAM = """
input data
output ends int64  output outer int64  output inner int64  output values int32
begin data end invert while
    6 data skip
    data !I-> stack  dup outer <- stack
    0 do
        data !I-> stack  dup inner <- stack
        data #!i-> values
    loop
    data pos ends <- stack
repeat
"""


def decode(sizes: Values, data: Values) -> ak.Array:
    """From the bytes of some entries, end to end, and the size of each."""
    machine = ForthMachine64(_PROGRAM)
    machine.run({"data": np.require(data, requirements="W")})
    ends, outer, inner, values = (
        np.array(machine.output(name)) for name in ("ends", "outer", "inner", "values")
    )
    if not np.array_equal(ends, np.cumsum(sizes)):
        raise ValueError("its lists do not end with their entries")
    layout = ak.contents.NumpyArray(values)
    for counts in (inner, outer):
        layout = ak.contents.ListOffsetArray(ak.index.Index64(offsets_of(counts)), layout)
    return ak.Array(layout)

"""HGCal's test-beam NANO, which lists the channels that were read out, to a row for every one."""

import numpy as np

from ..schema import declared_columns
from ..table import Columns, Table, Values, owners_of
from .conversion import (
    ALL_ROWS,
    NANO_IDS,
    Conversion,
    Converted,
    column_shapes,
    id_shapes,
    read_columns,
    read_ids,
)
from .full_writer import FullWriter
from .hgcal_layout import Layout
from .tree import INTEGER, INTEGERS, Chunk, Shape, Tree

_DIGIS = {name: f"HGCDigi_{name}" for name in declared_columns("hgcal.digis")}
_HITS = {name: f"HGCHit_{name}" for name in declared_columns("hgcal.channel_hits")}
_ABSENT_DIGI, _ENERGY_INVALID = 0xFFFF, 1

_ADDRESS = ("HGCDigi_fedId", "HGCDigi_fedReadoutSeq", "HGCDigi_channel")
_DENSE_INDICES = ("HGCDigi_denseIndex", "HGCHit_denseIndex")
# What the file repeats of its layout, and the column of ours that must agree.
_MODULE_CHECKS = {"HGCDigi_modI1": "u", "HGCDigi_modI2": "v"}
_CELL_CHECKS = {"HGCDigi_chI1": "u", "HGCDigi_chI2": "v", "HGCDigi_chType": "kind"}
_WRONG_LAYOUT = "are these the map files of this run?"

_TRIGGER = {
    "type": "HGCMetaData_trigType",
    "subtype": "HGCMetaData_trigSubType",
    "bx": "bunchCrossing",
    "orbit": "orbitNumber",
    "time": "HGCMetaData_trigTime",
    "width": "HGCMetaData_trigWidth",
}


class HgcalNano(Conversion):
    trees = ("Events",)

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.added_bytes = 32 * layout.channels
        self._shapes: dict[str, Shape] = {}

    def plan(self, tree: Tree) -> dict[str, Shape]:
        shapes = id_shapes(NANO_IDS) | column_shapes("hgcal.digis", _DIGIS)
        shapes |= dict.fromkeys(_ADDRESS, INTEGERS)
        optional = dict.fromkeys(_MODULE_CHECKS | _CELL_CHECKS, INTEGERS)
        if _TRIGGER["type"] in tree.branches:
            optional |= dict.fromkeys(_TRIGGER.values(), INTEGER)
        if _HITS["energy"] in tree.branches:
            shapes |= column_shapes("hgcal.channel_hits", _HITS)
            if "HGCHit_denseIndex" in tree.branches:
                shapes |= dict.fromkeys(_DENSE_INDICES, INTEGERS)
        self._shapes = shapes | {name: optional[name] for name in optional if name in tree.branches}
        return self._shapes

    def begin_file(self, tree: Tree, place: int, writer: FullWriter, *, takes_totals: bool) -> None:
        writer.conditions = self._layout.tables

    def convert(self, chunk: Chunk) -> Converted:
        rows = self._dense_rows(chunk)
        digis = read_columns(chunk, "hgcal.digis", _DIGIS)
        products = {"hgcal_digis": self._spread(chunk, "hgcal.digis", digis, rows, _ABSENT_DIGI)}
        if _HITS["energy"] in self._shapes:
            hits = read_columns(chunk, "hgcal.channel_hits", _HITS)
            products["hgcal_channel_hits"] = self._spread(
                chunk, "hgcal.channel_hits", hits, rows[self._digis_of_hits(chunk)], _ENERGY_INVALID
            )
        if _TRIGGER["type"] in self._shapes:
            products["hgcal_trigger"] = self._trigger(chunk)
        return Converted(read_ids(chunk, NANO_IDS), products)

    def _dense_rows(self, chunk: Chunk) -> Values:
        """Of each listed digi, among those of all the chunk's events."""
        layout = self._layout
        counts = chunk.counts(*_ADDRESS, "HGCDigi_adc")
        fed_ids, places, in_module = (chunk.values(name, "u4") for name in _ADDRESS)
        modules = layout.find_modules(fed_ids, places)
        if (is_unknown := modules < 0).any():
            at = is_unknown.argmax()
            cause = f"the layout has no module {places[at]} in FED {fed_ids[at]}; {_WRONG_LAYOUT}"
            chunk.refuse(is_unknown, counts, cause)
        is_beyond = in_module >= layout.modules["channels"][modules]
        chunk.refuse(is_beyond, counts, f"HGCDigi_channel is beyond its module; {_WRONG_LAYOUT}")

        channels = layout.modules["first_channel"][modules] + in_module
        for branch, column in _MODULE_CHECKS.items():
            self._check_against(chunk, branch, layout.modules[column][modules])
        for branch, column in _CELL_CHECKS.items():
            self._check_against(chunk, branch, layout.cells[column][channels])
        rows: Values = owners_of(counts) * layout.channels + channels
        _refuse_repeats(chunk, rows, counts, "two digis are of the same channel")
        return rows

    def _check_against(self, chunk: Chunk, branch: str, ours: Values) -> None:
        if branch in self._shapes:
            counts, theirs = chunk.counts(branch, "HGCDigi_adc"), chunk.values(branch)
            if (differ := theirs != ours).any():
                at = differ.argmax()
                cause = f"{branch} is {theirs[at]}, where the layout has {ours[at]}"
                chunk.refuse(differ, counts, f"{cause}; {_WRONG_LAYOUT}")

    def _digis_of_hits(self, chunk: Chunk) -> Values | slice:
        if "HGCHit_denseIndex" not in self._shapes:
            chunk.counts("HGCDigi_adc", "HGCHit_energy")
            return ALL_ROWS
        digi_counts = chunk.counts("HGCDigi_denseIndex", "HGCDigi_adc")
        hit_counts = chunk.counts("HGCHit_denseIndex", "HGCHit_energy")
        digi_keys = owners_of(digi_counts) << 32 | chunk.values("HGCDigi_denseIndex", "u4")
        hit_keys = owners_of(hit_counts) << 32 | chunk.values("HGCHit_denseIndex", "u4")
        chunk.refuse(~np.isin(hit_keys, digi_keys), hit_counts, "a hit's denseIndex is no digi's")
        _refuse_repeats(chunk, hit_keys, hit_counts, "two hits have the same denseIndex")
        order = np.argsort(digi_keys, kind="stable")
        return order[np.searchsorted(digi_keys, hit_keys, sorter=order)]

    def _spread(
        self, chunk: Chunk, type_name: str, listed: Columns, rows: Values, absent_flags: int
    ) -> Table:
        channels, columns = self._layout.channels, {}
        for name, values in listed.items():
            filling = absent_flags if name == "flags" else 0
            columns[name] = np.full(len(chunk) * channels, filling, values.dtype)
            columns[name][rows] = values
        return Table(type_name, np.full(len(chunk), channels), columns)

    def _trigger(self, chunk: Chunk) -> Table:
        declared = declared_columns("hgcal.trigger")
        columns = {name: np.zeros(len(chunk), each.dtype) for name, each in declared.items()}
        for name, branch in _TRIGGER.items():
            if branch in self._shapes:
                columns[name] = chunk.values(branch)
        # CMSSW writes -1, with or without a sign, where it does not know these.
        for name in ("bx", "orbit"):
            is_unknown = columns[name].astype("i4") == -1
            columns[name] = np.where(is_unknown, 0, columns[name])
        return Table("hgcal.trigger", np.ones(len(chunk), np.int64), columns)


def _refuse_repeats(chunk: Chunk, keys: Values, counts: Values, cause: str) -> None:
    """The keys begin with the event's number, so sorting leaves each in its event."""
    chunk.refuse(np.diff(np.sort(keys, kind="stable"), prepend=-1) == 0, counts, cause)

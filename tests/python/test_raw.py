"""from-root raw. The branches are synthetic, and hold the bytes that CMSSW's objects would."""

import struct

import numpy as np
from support import READER, WRITER, module, section
from support.package import PackageTest, jagged

BRANCH = "FEDRawDataCollection_rawDataCollector__LHC.obj"
CONVERT = "from-root raw in.root -o out.h5"


def counted(*parts):
    data = b"".join(parts)
    return struct.pack(">I", 0x40000000 | len(data)) + data


def version(is_old):
    return b"\0\0\x7f\x59\x0d\x9a" if is_old else b"\0\x0b"


def auxiliary(run, lumi, event, is_old=False):
    numbers = struct.pack(">III" if is_old else ">IIQ", run, lumi, event)
    history = counted(version(is_old), counted(bytes(19)))
    return history + counted(version(is_old), numbers) + counted(bytes(19))


def collection(fragments, is_old=False, slots=1400):
    data = (fragments.get(fed, b"") for fed in range(slots))
    body = counted(b"\0\x09", *(struct.pack(">I", len(each)) + each for each in data))
    vector = counted(b"\x40\x09", version(is_old), struct.pack(">I", slots), body)
    return counted(version(is_old), counted(version(is_old)), vector)


def as_branch(entries):
    return jagged(np.frombuffer(b"".join(entries), "u1"), [len(each) for each in entries])


class Raw(PackageTest):
    def write_raw(self, collections, ids=None, **more):
        ids = ids or [auxiliary(1, 1, 1 + index) for index in range(len(collections))]
        branches = {"EventAuxiliary": ids, BRANCH: collections} | more
        self.write_tree("in.root", {name: as_branch(each) for name, each in branches.items()})

    def test_old_and_new_layouts_give_ids_and_fragments(self):
        fragments = {0: bytes(range(8)), 1200: bytes(range(16)), 1399: bytes(8)}
        ids = [auxiliary(180250, 2, 2**32 - 1, True), auxiliary(1, 1, 2**40), auxiliary(1, 1, 3)]
        self.write_raw([collection(fragments, True), collection(fragments), collection({})], ids)
        output = self.convert("raw", "in.root")
        self.assertEqual(output.ids, [(180250, 2, 2**32 - 1), (1, 1, 2**40), (1, 1, 3)])
        self.assertEqual(output["pixel_feds"].lists("fed_id"), [[0, 1200, 1399]] * 2 + [[]])
        self.assertEqual(output["pixel_feds"].lists("n_words")[1], [1, 2, 1])
        self.assertEqual(
            output["pixel_fed_words"]["word"].tobytes(), b"".join(fragments.values()) * 2
        )
        self.assertEqual(output.problems, [{}, {}, {"from_root.no_fragment": 1}])

        output = self.convert("raw", "in.root", "--for", "hgcal", "--feds", "5, 1200-1398")
        self.assertEqual(output["hgcal_raw_fragments"].lists("fed_id"), [[1200], [1200], []])
        self.assertEqual(output["hgcal_raw_words"].counts(), [2, 2, 0])

    def test_the_pixel_unpacker_gets_the_digis_that_were_packed(self):
        rest = section("conditions", "pixel.generated_conditions") + module("pixel.unpack")
        generator = section("source", "pixel.generator", events=2, hits=300)
        made = self.process(generator + rest, "pixel_feds, pixel_fed_words, pixel_digis_unpacked")
        collections = []
        for feds, words in zip(
            made["pixel_feds"].events(), made["pixel_fed_words"].events(), strict=True
        ):
            parts = np.split(words["word"], np.cumsum(feds["n_words"])[:-1])
            collections.append(
                collection(dict(zip(feds["fed_id"].tolist(), map(bytes, parts), strict=True)))
            )
        self.write_raw(collections)
        self.command("from-root", "raw", "in.root", "-o", "in.h5")
        self.write("job.ini", READER + rest + WRITER.format(keep="pixel_digis_unpacked"))
        self.assertGreater(made["pixel_digis_unpacked"].offsets[-1], 1000)
        self.assert_same_product(
            self.run_job()["pixel_digis_unpacked"], made["pixel_digis_unpacked"]
        )

    def test_one_of_several_collections_must_be_chosen(self):
        other = {"FEDRawDataCollection_hltFEDSelector__HLT.obj": [collection({9: bytes(8)})]}
        self.write_raw([collection({})], **other)
        self.assert_refused(CONVERT, "--collection", "hltFEDSelector")
        output = self.convert("raw", "in.root", "--collection", "hltFEDSelector")
        self.assertEqual(output["pixel_feds"].lists("fed_id"), [[9]])

    def test_damage_is_named_and_never_read_past(self):
        whole = collection({3: bytes(8)}, slots=5)
        cases = {
            "it ends too soon": whole[:-1],
            "FED 3 has 7 bytes": collection({3: bytes(7)}),
            "it ends within FED 3": whole.replace(b"\0\0\0\x08", b"\0\0\x01\0"),
            "it ends within FED 5": whole.replace(b"\0\0\0\x05", b"\xff\0\0\0"),
            "it goes on after its last FED": whole.replace(b"\0\0\0\x05", b"\0\0\0\x04"),
            "it is not laid out as": bytes(50),
        }
        for cause, data in cases.items():
            with self.subTest(cause):
                self.write_raw([whole, data])
                self.assert_refused(CONVERT, f"in.root: entry 1: the branch '{BRANCH}': {cause}")

    def test_phase_2_raw_data_is_refused(self):
        self.write_tree("in.root", {"RawDataBuffer_source__LHC.obj": as_branch([b"x"])})
        self.assert_refused(CONVERT, "RawDataBuffer")

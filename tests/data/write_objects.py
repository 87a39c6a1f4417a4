"""Writes objects.root, with kinds of branch that uproot cannot write. It needs ROOT."""

import numpy as np
import ROOT

with ROOT.TFile("objects.root", "recreate") as file:
    tree = ROOT.TTree("Events", "")
    muons = {"mu1": ROOT.Math.PtEtaPhiMVector(), "mu2": ROOT.Math.PtEtaPhiMVector()}
    for name, muon in muons.items():
        tree.Branch(name, muon)
    jets = ROOT.TClonesArray("TVector2")
    tree.Branch("Jet", jets)
    header = np.zeros(2, "i4")
    tree.Branch("header", header, "run/I:energy/F")
    count, packed = np.zeros(1, "i4"), np.array([1.0, 2.0])
    tree.Branch("n", count, "n/I")
    tree.Branch("packed", packed, "packed[n]/d[0,100,20]")
    pairs = ROOT.std.vector["std::vector<int>"]()
    tree.Branch("pairs", pairs)

    for entry in range(2):
        muons["mu1"].SetPt(50 + entry)
        muons["mu2"].SetPt(20 + entry)
        jets.ConstructedAt(entry).SetX(7 + entry)
        header[0] = 9
        header.view("f4")[1] = 0.5 + entry
        count[0] = entry + 1
        pairs.push_back(ROOT.std.vector["int"]([entry, -1]))
        tree.Fill()
    file.Write()

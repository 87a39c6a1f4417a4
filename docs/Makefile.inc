# The manual and the examples are installed as they lie here, so that their links hold.

dist_man_MANS = docs/man/hetreco.1 docs/man/hetreco-job.5 docs/man/hetreco-plugin.7

nobase_dist_doc_DATA = LICENSE NOTICE README.md \
    docs/architecture.md \
    docs/clue.md \
    docs/clusters.md \
    docs/commands.md \
    docs/ecal.md \
    docs/event-files.md \
    docs/from-cmssw.md \
    docs/gpu-testing.md \
    docs/gpus.md \
    docs/hgcal.md \
    docs/job-files.md \
    docs/journeys/pixel-notebook.md \
    docs/journeys/test-beam.md \
    docs/journeys/tracking-ntuple.md \
    docs/kernels.md \
    docs/lst.md \
    docs/modules.md \
    docs/performance.md \
    docs/pixel.md \
    docs/plots.md \
    docs/plugins.md \
    docs/python.md \
    docs/root.md \
    docs/speed.svg \
    docs/testing.md \
    docs/tracks.png \
    docs/tutorial.md \
    examples/ecal.ini \
    examples/hgcal.ini \
    examples/hgcal_simulation.ini \
    examples/lst.ini \
    examples/lst_efficiency.ini \
    examples/monitor/Makefile \
    examples/monitor/charge.c \
    examples/monitor/charge.kernel.h \
    examples/monitor/example.ini \
    examples/monitor/monitor.h \
    examples/monitor/selftest/charge.ini \
    examples/pixel.ini \
    examples/teststand/Makefile \
    examples/teststand/csv.c \
    examples/teststand/example.ini \
    examples/teststand/plugin.c \
    examples/teststand/pulses.c \
    examples/teststand/pulses.txt \
    examples/teststand/tests/amplitudes.sh

# The reference is committed, so that it can be read without a build. So is the Python package's
# extract from it, and the chart of speeds. Tests keep them up to date.
.PHONY: reference
reference: all
	sed -i '/^## /,$$d' $(srcdir)/docs/modules.md
	bin/hetreco describe --format markdown \
	    $(sort $(patsubst $(srcdir)/plugins/%/plugin.c,%,$(wildcard $(srcdir)/plugins/*/plugin.c))) \
	    >>$(srcdir)/docs/modules.md
	$(PYTHON) $(srcdir)/build-aux/python_schema.py <$(srcdir)/docs/modules.md \
	    >$(srcdir)/python/hetreco/schema.json
	$(PYTHON) $(srcdir)/bench/chart.py <$(srcdir)/docs/performance.md >$(srcdir)/docs/speed.svg

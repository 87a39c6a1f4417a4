# The Python package. An install has its sources, so that `hetreco` can say what to give to pip.

PYTHON_FILES = \
    python/hetreco/__init__.py \
    python/hetreco/__main__.py \
    python/hetreco/cli.py \
    python/hetreco/commands/__init__.py \
    python/hetreco/commands/common.py \
    python/hetreco/commands/from_root.py \
    python/hetreco/commands/plot.py \
    python/hetreco/commands/to_root.py \
    python/hetreco/errors.py \
    python/hetreco/event_file.py \
    python/hetreco/events.py \
    python/hetreco/paths.py \
    python/hetreco/plot/__init__.py \
    python/hetreco/plot/content.py \
    python/hetreco/plot/drawing.py \
    python/hetreco/plot/ecal.py \
    python/hetreco/plot/filling.py \
    python/hetreco/plot/hgcal.py \
    python/hetreco/plot/job.py \
    python/hetreco/plot/lst.py \
    python/hetreco/plot/page.py \
    python/hetreco/plot/pixel.py \
    python/hetreco/plot/report.py \
    python/hetreco/plot/spectra.py \
    python/hetreco/progress.py \
    python/hetreco/py.typed \
    python/hetreco/root/__init__.py \
    python/hetreco/root/branch.py \
    python/hetreco/root/conversion.py \
    python/hetreco/root/exporting.py \
    python/hetreco/root/flat.py \
    python/hetreco/root/full_writer.py \
    python/hetreco/root/hgcal_layout.py \
    python/hetreco/root/hgcal_nano.py \
    python/hetreco/root/hgcal_rechits.py \
    python/hetreco/root/importing.py \
    python/hetreco/root/manifest.py \
    python/hetreco/root/mapping.py \
    python/hetreco/root/nested.py \
    python/hetreco/root/raw.py \
    python/hetreco/root/restoring.py \
    python/hetreco/root/tracking_ntuple.py \
    python/hetreco/root/tree.py \
    python/hetreco/schema.json \
    python/hetreco/schema.py \
    python/hetreco/selection.py \
    python/hetreco/shards.py \
    python/hetreco/storage.py \
    python/hetreco/sums.py \
    python/hetreco/table.py \
    python/hetreco/writing.py \
    python/pyproject.toml
EXTRA_DIST += $(PYTHON_FILES) build-aux/python_schema.py

$(PYTHON_FILES:%=lib/hetreco/%): lib/hetreco/%: $(srcdir)/%
	$(COPY)

# With the link, bin/hetreco finds the package though the environment is not active.
.PHONY: venv clean-venv
venv:
	test -x venv/bin/pip || $(PYTHON) -m venv venv
	venv/bin/pip install --quiet --disable-pip-version-check $(srcdir)/python
	$(MKDIR_P) bin && ln -sf ../venv/bin/hetreco-python bin/

clean-venv:
	rm -rf venv bin/hetreco-python

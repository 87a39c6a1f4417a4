"""From ROOT files, and to them."""

"""The report of `hetreco plot`."""

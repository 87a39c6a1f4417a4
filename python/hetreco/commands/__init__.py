"""A module for each command. Each imports its libraries only to run, so that --help is quick."""

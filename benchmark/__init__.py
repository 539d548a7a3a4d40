"""Command line, corpora, search, job running and the run folder."""

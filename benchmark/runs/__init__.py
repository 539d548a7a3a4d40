"""Planning jobs, handing them to workers, and keeping their results in a run folder."""

"""Query assist: what comes next in unfinished SQL."""

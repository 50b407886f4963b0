"""The `profile` block of a source spec."""

from governance_assets.quality.profiling.structure import StructureOptions


class ProfileOptions(StructureOptions):
    """Profile the data at each `path`, instead of loading it as a log or a catalogue."""

    header: bool = True
    """Whether the first row of a CSV file names the columns."""
    columns_only: bool = False
    """Leave out the search for keys, dependencies and joins."""

"""The released binaries. `.ci/release` fills this in for the module's archive."""

# From a processor's name to the `url` and `sha256` of a static binary for Linux.
BINARIES = {}

"""A package, so that its cluster stops when its tests have ended."""

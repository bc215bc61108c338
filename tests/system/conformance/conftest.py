"""Each test here runs once for each target."""

from harness.each_target import *  # noqa: F403

"""Pickles made with dnnb 0.1.0 look for its functions here."""

from . import *  # noqa: F403

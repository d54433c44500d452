"""Hydra imports every plugin at start, so these files import what is heavy only when they sweep."""

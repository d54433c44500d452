"""Synthetic rows. Only this package imports SDV or torch."""

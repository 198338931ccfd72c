"""Splits, metrics, intervals and calibration."""

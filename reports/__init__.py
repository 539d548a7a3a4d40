"""Predictions in; metrics, statistics, tables and pages out."""

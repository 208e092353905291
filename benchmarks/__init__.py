"""Accuracy and speed beside other tools. `make bench` runs them all."""

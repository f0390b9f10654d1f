"""Methane forecasts: readings go onto a grid, into windows, through a learner, and come out with a band."""

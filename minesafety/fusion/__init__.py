"""Deciding from cameras and sensors whether there is a fire. The server and the edge share it, so it needs only NumPy.

Equation numbers are those of the paper that `docs/methods/fire-fusion.md` cites. Times are milliseconds.
"""

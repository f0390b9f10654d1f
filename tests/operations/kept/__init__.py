"""A small backup of simulated data from each release, beside what that release read from it. Never edit either."""

from pathlib import Path

FOLDER = Path(__file__).parent
SITE, USER, PASSWORD = "simulated-mine", "engineer", "kept-with-the-backup"

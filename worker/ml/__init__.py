import os

from minesafety.threads import limit_threads

limit_threads(os.environ)

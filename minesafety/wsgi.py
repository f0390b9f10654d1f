import gc
import os
import sys
from importlib import import_module

from django.core.wsgi import get_wsgi_application

os.environ["DJANGO_SETTINGS_MODULE"] = "minesafety.settings"
application = get_wsgi_application()
import_module("minesafety.urls")  # or the first page would wait for every view's imports
# Storing a batch lets go of the interpreter lock many times. Beside a slow page, each would cost the usual 5 ms.
sys.setswitchinterval(0.0005)
gc.freeze()  # or now and then a page would wait 100 ms while the collector walked those modules

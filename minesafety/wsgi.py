import gc
import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

os.environ["DJANGO_SETTINGS_MODULE"] = "minesafety.settings"
application = get_wsgi_application()
import_module("minesafety.urls")  # or the first page would wait for every view's imports
gc.freeze()  # or now and then a page would wait 100 ms while the collector walked those modules

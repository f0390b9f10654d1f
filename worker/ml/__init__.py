import os

# torch and LightGBM read this as they load. Their threads spin while they wait for one another, so with one on every
# core, any other work on the machine slows a fit many times over. Half the cores also leaves room for alarms and pages.
os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // 2)))

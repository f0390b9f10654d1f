from typing import Any

from apps.dashboard.demo.loading import start_demo
from apps.jobs.runner import run_here
from apps.sites.commands import MineCommand


class Command(MineCommand):
    help = "Load the simulated demo mine as the site demo-mine. `serve` then keeps it fed, and trains its models."

    def handle(self, **options: Any) -> None:
        job = start_demo(None, in_foreground=True)
        if job.state != "queued":
            self.say("The demo mine is already there, as the site demo-mine.")
            return
        self.say(f"Loaded the site {run_here(job, self.say)['site']}. All of its readings are simulated.")
        self.say("`serve` will keep it fed, train its forecast and find its episodes.")

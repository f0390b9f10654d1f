// A worker, because a browser slows a hidden page's own timers to one a minute, and an alarm must still sound.
setInterval(() => postMessage(0), 250);

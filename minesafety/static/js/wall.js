// The wall display: fetches a frame each second, sounds while an alarm calls, and says when it cannot be trusted.
(() => {
  const POLL = 1000, TIMEOUT = 4000, LOST_AFTER = 5000, HUSH = 120_000; // ms
  // Beeps as [start in s, length in s, Hz], and the ms until they repeat.
  const TONES = {
    alarm: { every: 1500, beeps: [[0, 0.3, 950], [0.3, 0.3, 700], [0.6, 0.3, 950], [0.9, 0.3, 700]] },
    warning: { every: 4000, beeps: [[0, 0.2, 620], [0.35, 0.2, 620]] },
    fault: { every: 5000, beeps: [[0, 0.9, 300]] },
  };
  const [frame, dead, enable, hush] = ["frame", "dead", "enable", "hush"].map((id) => document.getElementById(id));
  const audio = new AudioContext();
  const now = () => performance.now();
  let latest = { faults: [], tone: "", calls: [], sounding: 0 };
  let heardAt = now(), heardOn = Date.now(), askedAt = -POLL, isAsking = false, isRefused = false, isPressing = false;
  let hushedUntil = 0, playedAt = -Infinity, lastTrouble = "";

  async function ask() {
    [isAsking, askedAt] = [true, now()];
    try {
      const response = await fetch("now/", { signal: AbortSignal.timeout(TIMEOUT), redirect: "manual" });
      isRefused = response.type === "opaqueredirect" || [403, 404].includes(response.status);
      if (response.ok) show(await response.json());
    } catch {
      // The banner goes by the time since the last frame, whatever the reason.
    }
    isAsking = false;
  }

  function show(next) {
    const isNew = next.sounding > latest.sounding || next.calls.some((call) => !latest.calls.includes(call));
    if (isNew) hushedUntil = 0;
    const restoreFocus = holdFocus();
    if (!isPressing) frame.innerHTML = next.html; // replacing a link under the finger would lose the click
    restoreFocus();
    [latest, heardAt, heardOn] = [next, now(), Date.now()];
  }

  function trouble() {
    // One clock stops while the computer sleeps, and the other can be put back.
    const silence = Math.max(now() - heardAt, Date.now() - heardOn), seconds = Math.round(silence / 1000);
    const age = seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
    if (isRefused) return ["THIS SCREEN IS SIGNED OUT", `Its link was revoked or its sign-in ended. What it shows is ${age} old.`, true];
    if (silence > LOST_AFTER) return ["NO CONNECTION TO THE SERVER", `What this screen shows is ${age} old. New alarms will not appear.`, true];
    return latest.faults.length ? ["PART OF THE SERVER HAS STOPPED", latest.faults.join(" "), false] : ["", "", false];
  }

  function play(tone) {
    playedAt = now();
    if (audio.state !== "running") return; // or the beeps would pile up, and all come at once
    for (const [start, length, frequency] of TONES[tone].beeps) {
      const oscillator = new OscillatorNode(audio, { type: "square", frequency });
      oscillator.connect(new GainNode(audio, { gain: 0.2 })).connect(audio.destination);
      oscillator.start(audio.currentTime + start);
      oscillator.stop(audio.currentTime + start + length);
    }
  }

  function tick() {
    if (!isAsking && now() - askedAt >= POLL - 50) ask();
    const [headline, detail, isStale] = trouble();
    if (headline && headline !== lastTrouble) hushedUntil = 0;
    lastTrouble = headline;
    dead.hidden = !headline;
    if (dead.firstChild.textContent !== headline) dead.firstChild.textContent = headline;
    if (dead.lastChild.textContent !== detail) dead.lastChild.textContent = detail;
    document.body.classList.toggle("stale", isStale);

    const tone = latest.tone || (headline && "fault"), isHushed = now() < hushedUntil;
    if (tone && !isHushed && now() - playedAt > TONES[tone].every) play(tone);
    document.body.dataset.sound = isHushed ? "" : tone;
    enable.hidden = audio.state === "running";
    hush.hidden = !tone;
    hush.disabled = isHushed;
    hush.textContent = isHushed ? `Hushed for ${Math.ceil((hushedUntil - now()) / 1000)} s` : "Hush for 2 minutes";
  }

  const stayAwake = () => navigator.wakeLock?.request().catch(() => {});
  for (const gesture of ["click", "keydown"]) addEventListener(gesture, () => audio.resume());
  frame.addEventListener("pointerdown", () => {
    isPressing = true;
    setTimeout(() => (isPressing = false), 400);
  });
  hush.addEventListener("click", () => (hushedUntil = now() + HUSH));
  document.getElementById("test").addEventListener("click", () => audio.resume().then(() => play("alarm")));
  document.getElementById("full").addEventListener("click", () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen());
  document.addEventListener("visibilitychange", stayAwake);
  stayAwake();
  new Worker(document.querySelector("[data-ticker]").dataset.ticker).onmessage = tick;
  setInterval(tick, 1000); // in case the worker could not load
  tick();
})();

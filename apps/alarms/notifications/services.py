"""All that touches apprise: which addresses are allowed, and sending to one without giving away its secrets."""

import logging
import re
from typing import Any
from urllib.parse import unquote

from minesafety.refusal import Refusal

# A list of what is allowed, because apprise also drives desktops, printers, USB lamps and MQTT, and keeps adding more.
SCHEMES = {
    *("mailto", "mailtos"),
    *("json", "jsons", "form", "forms", "xml", "xmls"),
    *("dingtalk", "discord", "feishu", "gchat", "lark", "matrix", "matrixs", "mmost", "mmosts", "rocket", "rockets"),
    *("signal", "signals", "slack", "tgram", "webex", "wecombot", "workflow", "workflows", "wxteams", "zulip"),
    *("gotify", "gotifys", "ntfy", "ntfys", "opsgenie", "pagerduty", "pover", "twilio"),
}
BARRED_OPTIONS = {
    **dict.fromkeys(("template", "attach", "pgp", "pgppub", "pgpprv", "pgpkey", "wkd"), "uses files on the server"),
    "optional": "would hide failures",
}
LONGEST_URL = 2000

# Its log can quote an address. The cause of a failure is kept with the destination, without that.
logging.getLogger("apprise").propagate = False


def service_name(url: str) -> str:
    """Refuses an address that cannot be used. Nothing is sent."""
    return str(_service(url).service_name)


def send(url: str, title: str, body: str, is_alarm: bool) -> str:
    """Returns why it failed, or nothing."""
    import apprise

    try:
        notifier = apprise.Apprise(_service(url))
    except Refusal as refusal:
        return str(refusal)
    tone = apprise.NotifyType.FAILURE if is_alarm else apprise.NotifyType.WARNING
    result = notifier.notify(body, title, tone, body_format=apprise.NotifyFormat.TEXT)
    if result:
        return ""
    reasons = " ".join(dict.fromkeys(entry.message for entry in result.logs()))
    return _without_secrets(reasons, url)[:300] or "The service did not accept the message."


def _service(url: str) -> Any:
    import apprise  # slow to import, and unused at a site with no destination
    from apprise.plugins import url_to_dict

    scheme, separator, _ = url.lower().partition("://")
    if len(url) > LONGEST_URL or not url.isprintable() or not separator:
        raise Refusal("An address is one line that starts like mailtos:// or jsons://.")
    # For https://, apprise recognises the webhook addresses that chat services hand out.
    parts: dict[str, Any] | None = url_to_dict(url) if scheme in {*SCHEMES, "https"} else {"schema": scheme}
    if not parts and scheme == "https":
        raise Refusal("For a webhook of your own, write jsons:// in place of https://.")
    if parts and parts["schema"] not in SCHEMES:
        hint = " For a webhook, write json:// in place of http://." if scheme == "http" else ""
        raise Refusal(f"Only e-mail, webhooks, chat and paging services are allowed. This address is none.{hint}")
    if parts and (barred := sorted(BARRED_OPTIONS.keys() & parts.get("qsd", {}).keys())):
        raise Refusal(f"The option “{barred[0]}” is not allowed: it {BARRED_OPTIONS[barred[0]]}.")
    # Sockets time out. An overall limit would make apprise send from one pool, which slow destinations could fill.
    asset = apprise.AppriseAsset(app_id="minesafety", service_timeout=0)
    service = apprise.Apprise.instantiate(parts, asset=asset) if parts else None
    if service is None:
        raise Refusal("This address is incomplete or misspelt for its service. Compare it with the examples.")
    # Left to itself apprise sends a long message whole. A service that refused it would then get no later alarm either.
    if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
        service.overflow_mode = apprise.OverflowMode.SPLIT
    return service


def _without_secrets(text: str, url: str) -> str:
    """Any part may be a secret, even what stands where a host usually does."""
    parts = re.split(r"[/:@?&=]", url.partition("://")[2])
    for part in sorted({*parts, *map(unquote, parts)} - {""}, key=len, reverse=True):
        text = text.replace(part, "…") if len(part) > 3 else re.sub(rf"\b{re.escape(part)}\b", "…", text)
    return text

"""A summary's facts, as `replay` prints them."""

from collections.abc import Sequence
from typing import Any

from bitwing.logs.flights import ARMING, FIRST_TICK, SCENARIO

Facts = dict[str, Any]
TIME_ZEROS = {
    ARMING: "arming",
    SCENARIO: "the scenario's start",
    FIRST_TICK: "the first tick in the log",
}
_PHRASES = {
    "battery_reserve": "only enough battery to get home",
    "compass_sound": "compass believed again",
    "gap": "ticks are missing after this",
    "log_begins": "the log begins, in mid-flight",
    "log_ends": "the log breaks off, still armed",
    "motor_held": "the motor stays off until the throttle is closed",
    "pitot_fault": "pitot blocked or wrong",
    "pitot_sound": "pitot believed again",
    "recording_stopped": "the recording stops, still armed",
    "refused": "refused to arm",
    "touched_down": "touched down, motor stopped",
}
_INITIALS = "gps", "imu"
_LISTED_OUTPUTS = 2
_UNKNOWN = "not in this log"


def phrase(key: str) -> str:
    """Such as `IMU lost` for `imu_lost`."""
    words = (word.upper() if word in _INITIALS else word for word in key.split("_"))
    return _PHRASES.get(key) or " ".join(words)


def event_text(event: str, causes: Sequence[str], mode: str | None) -> str:
    """What happened, and why."""
    what = f"{mode} mode" if mode else phrase(event)
    # A refusal keeps the name that the manual and the board give it.
    reasons = causes if event == "refused" else map(phrase, causes)
    return f"{what}: {', '.join(reasons)}" if causes else what


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.0005 else "under 0.1%"


def _timeline(flight: Facts) -> list[str]:
    lines = [
        f"{each['time_s']:z9.2f} s  {event_text(each['event'], each['causes'], each['mode'])}"
        for each in flight["timeline"]
    ]
    if flight["events_left_out"]:
        lines.append(f"{flight['events_left_out']:,} events from the middle are left out.")
    if flight["armed"] is False:
        reasons = ", ".join(flight["refusals"]) or "no refusal is in the log; was the switch on?"
        lines.append(f"It never armed: {reasons}")
    return lines


def _failsafes(flight: Facts) -> str:
    if flight["armed"] is None:
        return _UNKNOWN
    counts = (f"{phrase(cause)} ({count:,})" for cause, count in flight["failsafes"].items())
    return ", ".join(counts) or "none"


def _saturation(flight: Facts) -> str:
    if not (found := flight["saturation"]):
        return _UNKNOWN if flight["armed"] is None else "it was never in the air"
    parts = [
        f"{axis} {_percent(share)}" for axis in ("tilt", "yaw") if (share := found[f"{axis}_share"])
    ]
    outputs = [
        f"output {each['output']} at its {each['limit']} {_percent(each['share'])}"
        for each in (found["outputs"] or [])[:_LISTED_OUTPUTS]
    ]
    whole = f"{_percent(found['share'])} of the time in the air" if found["share"] else "none"
    lines = [f"{whole}: {', '.join(parts)}" if parts else whole]
    if outputs:
        lines.append(", ".join(outputs))
    elif found["outputs"] is None:
        lines.append(f"the outputs' limits are {_UNKNOWN}")
    if share := found["stall_protection_share"]:
        lines.append(f"stall protection held the elevator back for {_percent(share)}")
    return "\n".join(lines)


def _shaking(name: str, found: Facts, unit: str) -> str:
    digits, shown = (2, "g") if unit == "g" else (1, "deg/s")
    parts = ["too little flight to measure"]
    if rms := found[f"rms_{unit}"]:
        parts = [f"{', '.join(f'{axis:.{digits}f}' for axis in rms)} {shown} RMS in x, y, z"]
        parts.append(f"peak at {found['peak_hz']:.0f} Hz" if found["peak_hz"] else "no peak")
    if count := found["clipped_ticks"]:
        parts.append(f"clipped ticks: {count:,}, from {found['first_clipped_s']:.2f} s")
    return f"{name} {'; '.join(parts)}"


def _vibration(flight: Facts) -> str:
    found = flight["vibration"]
    sensors = ("accelerometer", found["accel"], "g"), ("gyro", found["gyro"], "deg_s")
    return "\n".join(_shaking(*each) for each in sensors if each[1]) or _UNKNOWN


def _battery(flight: Facts) -> str:
    if not (found := flight["battery"]):
        return "no reading"
    start, least, end = (
        f"{found[f'{when}_v']:.2f} V" if found["start_v"] else f"{found[f'{when}_percent']:.1f}%"
        for when in ("start", "least", "end")
    )
    of_full = "" if found["start_v"] else " of full voltage"
    warned_s = found["warned_s"]
    warning = "no warning" if warned_s is None else f"warned at {warned_s:z.2f} s"
    lowest = f"least {least} at {found['least_s']:.2f} s"
    return f"{start}{of_full} at the start, {lowest}, {end} at the end; {warning}"


def _dropouts(flight: Facts) -> str:
    lines = []
    for sensor, found in flight["dropouts"].items():
        if found["count"]:
            longest = "{seconds:.2f} s from {from_s:.2f} s".format(**found["longest"][0])
            count = f"{found['count']:,}, the longest" if found["count"] > 1 else "once, for"
            lines.append(f"{phrase(sensor)}: {count} {longest}")
    lines = lines or ["none"]
    if flight["absent"]:
        lines.append(f"never heard: {', '.join(map(phrase, flight['absent']))}")
    return "\n".join(lines)


def _late_ticks(flight: Facts) -> str:
    if not (found := flight["late_ticks"]):
        return "too few ticks to tell"
    if not found["count"]:
        return "none"
    return (
        f"{found['count']:,} ({_percent(found['share'])}); the longest step was "
        f"{found['longest_step_us'] / 1000:.1f} ms, at {found['longest_step_s']:.2f} s"
    )


_ITEMS = {
    "Failsafes": _failsafes,
    "Saturation": _saturation,
    "Vibration": _vibration,
    "Battery": _battery,
    "Dropouts": _dropouts,
    "Late ticks": _late_ticks,
}


def _flight_text(flight: Facts, count: int) -> str:
    name = (
        f"Flight {flight['flight']} of {count:,}, {flight['airframe']}" if count > 1 else "Flight"
    )
    rate = f" at {flight['rate_hz']:,.0f} Hz" if flight["rate_hz"] else ""
    zero = TIME_ZEROS[flight["time_zero"]]
    lines = [f"{name}: {flight['seconds']:,.1f} s{rate}. Times count from {zero}."]
    lines += _timeline(flight)
    for heading, item in _ITEMS.items():
        first, *rest = item(flight).splitlines()
        lines += [f"{heading:<13}{first}", *(f"{'':<13}{line}" for line in rest)]
    return "\n".join(lines)


def summary_text(summary: Facts) -> str:
    """A paragraph for each flight."""
    flights = summary["flights"]
    count = summary["flight_count"]
    if not flights:
        return "There is nothing to summarise: no tick of the log could be replayed."
    paragraphs = [_flight_text(flight, count) for flight in flights]
    if 1 < len(flights) < count:
        paragraphs.append(f"For one of the other {count - len(flights):,} flights, use --flight.")
    return "\n\n".join(paragraphs)

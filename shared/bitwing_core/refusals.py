"""Why an aircraft will not arm. Each reason is a bit of the tick's `refusals`."""

_NAMES = (
    "no_radio switch_left_on throttle_high no_imu not_calibrated no_gravity "
    "tilted bad_battery low_battery crashed no_gps no_compass return_selected no_barometer"
)
(
    NO_RADIO,
    SWITCH_LEFT_ON,
    THROTTLE_HIGH,
    NO_IMU,
    NOT_CALIBRATED,
    NO_GRAVITY,
    TILTED,
    BATTERY_UNREAD,
    BATTERY_SPENT,
    HAS_CRASHED,
    NO_GPS,
    NO_COMPASS,
    RETURN_SELECTED,
    NO_BAROMETER,
) = [1 << bit for bit in range(len(_NAMES.split()))]
EVERY_REFUSAL = 2 * NO_BAROMETER - 1


def refusal_names(refusals: int) -> list[str]:
    """Of the reasons whose bits are set."""
    return [name for bit, name in enumerate(_NAMES.split()) if refusals >> bit & 1]

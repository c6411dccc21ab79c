"""Aircraft of the kinds that are sold, as the options of `bitwing new`."""


def _power(propeller, motor, battery):
    return "--propeller", propeller, "--motor", motor, "--battery", battery


def multirotor(propeller, motor, battery, mass_g, frame_mm, rotors=4):
    sizes = "--mass-g", mass_g, "--frame-mm", frame_mm, "--rotors", rotors
    return *_power(propeller, motor, battery), *sizes


def wing(span_mm, mass_g, *power, like=None, area_dm2=None):
    options = ["--span-mm", span_mm, "--mass-g", mass_g, *(_power(*power) if power else ())]
    options += ["--like", like] if like else []
    return *options, *(["--wing-area-dm2", area_dm2] if area_dm2 else [])


MULTIROTORS = {
    "whoop-65": multirotor("31mm x3", "0802 19000Kv", "1S 300mAh HV", 29, 65),
    "whoop-75": multirotor("40mm x3", "1102 13500Kv", "2S 350mAh", 52, 75),
    "toothpick": multirotor("3016", "1204 5000Kv", "3S 450mAh", 110, 125),
    "cinewhoop": multirotor("3x3x5", "1507 3600Kv", "4S 1300mAh", 480, 150),
    "four-inch": multirotor("4024", "1404 2750Kv", "4S 850mAh", 245, 165),
    "five-inch-4s": multirotor("5x4.3x3", "2207 1750Kv", "4S 1500mAh", 650, 225),
    "five-inch-6s": multirotor("51466x3", "2306 1850Kv", "6S 1300mAh 120C", 690, 220),
    "seven-inch": multirotor("7x4x3", "2806.5 1300Kv", "6S 4000mAh Li-ion", 1150, 300),
    "f450": multirotor("1045", "2212 920Kv", "3S 3300mAh", 1100, 450),
    "f550": multirotor("9450", "2312 960Kv", "4S 5000mAh", 2000, 550, 6),
    "thirteen-inch": multirotor("13x4.4", "3508 380Kv", "6S 6000mAh", 2400, 650),
    "lifter": multirotor("1555", "4114 400Kv", "6S 16000mAh", 8500, 1045, 8),
}
WINGS = {
    "plank": wing(700, 240, "5x3", "1806 2300Kv", "2S 850mAh", like="flying-wing"),
    "fpv-wing": wing(1000, 850, "6x4", "2216 1400Kv", "4S 2200mAh", like="flying-wing"),
    "slope-wing": wing(1200, 500, like="flying-wing"),
    "park-flyer": wing(900, 420, "8x4.3SF", "2208 1100Kv", "3S 1000mAh"),
    "trainer": wing(1400, 1350, "10x6", "2814 1000Kv", "3S 2200mAh", area_dm2=30),
    "hand-launch": wing(1000, 130, like="dlg"),
    "floater": wing(2000, 520, like="two-metre", area_dm2=36),
    "motor-glider": wing(2000, 980, "10x6", "2217 1000Kv", "3S 1300mAh", like="two-metre"),
    "sailplane": wing(3000, 2100, area_dm2=58),
    "surveyor": wing(3000, 6500, "15x8", "4120 500Kv", "6S 10000mAh", like="glider"),
}
BUILDS = MULTIROTORS | WINGS

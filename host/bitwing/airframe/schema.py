"""What an airframe file may hold. Positions count from any one point, in body axes."""

from functools import cached_property
from typing import Literal, Self

from pydantic import Field, model_validator

from bitwing.airframe.ball import BallSection
from bitwing.airframe.battery import BatterySection
from bitwing.airframe.bodies import DragSection, MassSection
from bitwing.airframe.control import FILTERED_HZ, HIGHEST_FIELD_M, LOWEST_FIELD_M, ControlSection
from bitwing.airframe.fields import Name, Section
from bitwing.airframe.fitted import FittedSection
from bitwing.airframe.heat import HeatSection
from bitwing.airframe.media import AirSection, HullSection, WaterSection
from bitwing.airframe.rotors import RotorSection
from bitwing.airframe.surfaces import SurfaceSection
from bitwing.airframe.wheels import PlateSection, ShaftSection, WheelSection
from bitwing.airframe.wiring import BoardSection
from bitwing.errors import InputError
from bitwing.models.protocol import clamp
from bitwing.models.rotor import Rotor
from bitwing.models.surface import Surface
from bitwing.physics.atmosphere import standard_air
from bitwing.physics.body import STANDARD_GRAVITY_M_S2
from bitwing.physics.mass import MassProperties, mass_part, mass_properties
from bitwing.physics.vector import ORIGIN, Vector, length
from bitwing_core.exact.fix128 import ZERO, Fix128

FORMAT = 1
MAX_PARTS = 16
MAX_ARM_M = 7
MIRROR_SUFFIX = "_left"
# Fewer cannot control lift, roll, pitch and yaw.
_LEAST_HOVERING_ROTORS = 4


class Airframe(Section):
    """A whole airframe file, checked and in SI. Each table is an attribute of its name."""

    format: Literal[1]
    name: Name
    mass: dict[Name, MassSection] = Field(default_factory=dict, max_length=1000)
    drag: dict[Name, DragSection] = Field(default_factory=dict, max_length=MAX_PARTS)
    control: ControlSection = Field(default_factory=ControlSection)
    board: BoardSection | None = None
    battery: BatterySection | None = None
    rotor: dict[Name, RotorSection] = Field(default_factory=dict, max_length=MAX_PARTS)
    surface: dict[Name, SurfaceSection] = Field(default_factory=dict, max_length=MAX_PARTS)
    air: AirSection | None = None
    water: WaterSection = Field(default_factory=WaterSection)
    hull: HullSection | None = None
    wheel: dict[Name, WheelSection] = Field(default_factory=dict, max_length=MAX_PARTS)
    shaft: dict[Name, ShaftSection] = Field(default_factory=dict, max_length=MAX_PARTS)
    plate: dict[Name, PlateSection] = Field(default_factory=dict, max_length=MAX_PARTS)
    ball: BallSection | None = None
    heat: HeatSection | None = None
    fitted: FittedSection | None = None

    @cached_property
    def mass_properties(self) -> MassProperties:
        """Of all its `[mass]` tables together. Raises `InputError` if it has none."""
        if not self.mass:
            raise InputError(f"{self.name} has no mass; add a table like [mass.body]")
        return mass_properties(
            *(
                mass_part(
                    p.mass_kg, p.position_m, p.inertia_kg_m2, p.products_of_inertia_kg_m2, p.size_m
                )
                for p in self.mass.values()
            )
        )

    @property
    def centre_m(self) -> Vector:
        """The centre of mass from the file's origin or, with no mass, the origin."""
        return self.mass_properties.centre_m if self.mass else ORIGIN

    @property
    def is_multirotor(self) -> bool:
        """Whether rotors lift it. With surfaces too, there must be enough of them to hover."""
        lifting = sum(section.lifting_count for section in self.rotor.values())
        return lifting >= (_LEAST_HOVERING_ROTORS if self.surface else 1)

    @property
    def is_aeroplane(self) -> bool:
        """Whether it flies on its surfaces and yet has a rotor, and so is no glider."""
        return bool(self.rotor and self.surface) and not self.is_multirotor

    @property
    def ground_altitude_m(self) -> Fix128:
        """Above sea level. [control] and [air] may each state it, and [control] has the say."""
        if self.air and "field_altitude_m" not in self.control.model_fields_set:
            return self.air.altitude_m
        return self.control.field_altitude_m

    @property
    def field_density_kg_m3(self) -> Fix128:
        """Of the standard air on the ground, within the altitudes that the tick allows."""
        lowest, highest = Fix128(LOWEST_FIELD_M), Fix128(HIGHEST_FIELD_M)
        return standard_air(clamp(self.ground_altitude_m, lowest, highest)).density_kg_m3

    @cached_property
    def rotors(self) -> dict[str, list[Rotor]]:
        """Each kind's rotors, placed about the centre of mass."""
        return {name: section.placed(self.centre_m) for name, section in self.rotor.items()}

    @cached_property
    def surfaces(self) -> dict[str, tuple[SurfaceSection, Surface]]:
        """Placed about the centre of mass. A mirrored one's left half has a name of its own."""
        return {
            half: (section, surface)
            for name, section in self.surface.items()
            for half, surface in zip(
                self.halves_of(name), section.placed(self.centre_m), strict=True
            )
        }

    def halves_of(self, surface: str) -> list[str]:
        """The names that a surface's table has in `surfaces`."""
        return [surface, surface + MIRROR_SUFFIX] if self.surface[surface].mirrored else [surface]

    def with_board(self, board: BoardSection) -> Self:
        """A copy with this wiring, and the settings that follow from it."""
        return self.model_copy(update={"board": board, "control": self._control_on(board)})

    def _control_on(self, board: BoardSection) -> ControlSection:
        return self.control.scaled(board.scales, has_gps=bool(board.gps))

    def _hover_thrust_n(self) -> Fix128:
        """Each rotor's, if they share the weight alike. Zero for what does not hover."""
        mounts = [mount for section in self.rotor.values() for mount in section.mounts]
        lift_share = sum((max(mount.lift_share, ZERO) for mount in mounts), ZERO)
        if not (self.mass and self.is_multirotor and lift_share):
            return ZERO
        return self.mass_properties.mass_kg * STANDARD_GRAVITY_M_S2 / lift_share

    @model_validator(mode="after")
    def _scale_by_parts(self) -> Self:
        if self.board:
            self.__dict__["control"] = self._control_on(self.board)
        return self

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [*self.rotor, *(half for name in self.surface for half in self.halves_of(name))]
        if not (names or self.mass or self.wheel or self.ball or self.heat):
            raise ValueError("needs a table like [mass.body], [rotor.main] or [surface.wing]")
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"has two rotors or surfaces named {name!r}")
        try:
            self.centre_m  # noqa: B018
        except ValueError as error:
            raise ValueError(f"[mass] {error}") from None
        flown = self.control.min_pulse_us, self.control.max_pulse_us
        for name, rotor in self.rotor.items():
            if rotor.stand and (rotor.stand.pulse_min_us, rotor.stand.pulse_max_us) != flown:
                raise ValueError(
                    f"[rotor.{name}.stand] is fitted for pulses of {rotor.stand.pulse_min_us} to "
                    f"{rotor.stand.pulse_max_us} us, but [control] flies {flown[0]} to {flown[1]}; "
                    "fit again, or change control.min_pulse_us and max_pulse_us"
                )
        for name, (_, surface) in self.surfaces.items():
            if length(surface.model.position_m) > MAX_ARM_M:
                raise ValueError(
                    f"[surface.{name}] is more than {MAX_ARM_M} m from the centre of mass; "
                    "check each position_m"
                )
        return self

    @model_validator(mode="after")
    def _check_downwash(self) -> Self:
        for name, tail in self.surface.items():
            if (source := tail.downwash_from) is None:
                continue
            stated = f"[surface.{name}] downwash_from is {source!r}"
            if source not in self.surface:
                raise ValueError(f"{stated}, but there is no table [surface.{source}]")
            if self.surface[source].position_m.x <= tail.position_m.x:
                raise ValueError(f"{stated}, which is not ahead of it; check each position_m")
            if self.surface[source].downwash_from:
                raise ValueError(f"{stated}, which is in a downwash itself; keep one of the two")
        return self

    @model_validator(mode="after")
    def _refer_rotors_to_hover(self) -> Self:
        """The tick has one pair of coefficients, so they must be the simulator's in a hover."""
        if thrust_n := self._hover_thrust_n():
            for name, section in self.rotor.items():
                try:
                    section.refer_to_hover(thrust_n, self.field_density_kg_m3)
                except ValueError as error:
                    raise ValueError(f"[rotor.{name}] {error}") from None
        return self

    @model_validator(mode="after")
    def _check_scene(self) -> Self:
        others = self.model_fields_set - {"format", "name", "ball", "air"}
        if self.ball and others:
            raise ValueError(f"[ball] flies alone; remove [{min(others)}]")
        if not self.mass and (self.plate or self.hull or (self.drag and self.wheel)):
            raise ValueError("has a plate, hull or drag, and so needs a table like [mass.body]")
        alone = self.heat and self.heat.model_fields_set & {"order", "altitude_m", "velocity_m_s"}
        if alone and (self.mass or self.wheel):
            raise ValueError(f"[heat] moves with the body here; remove its {min(alone)}")
        for name, wheel in self.wheel.items():
            if isinstance(wheel.shaft, str) and wheel.shaft not in self.shaft:
                raise ValueError(f"[wheel.{name}] names no table [shaft.{wheel.shaft}]")
        for name in self.shaft:
            if all(wheel.shaft != name for wheel in self.wheel.values()):
                raise ValueError(f"[shaft.{name}] has no wheel; give one the key shaft")
        return self

    @model_validator(mode="after")
    def _apply_fitted(self) -> Self:
        """It comes this late so as to change the aircraft that the rest of the file describes."""
        if self.fitted:
            object.__setattr__(self, "__dict__", self.fitted.applied(self).__dict__)
        return self

    @model_validator(mode="after")
    def _clear_the_rotors_tone(self) -> Self:
        """A `rate_hz` that is left out is never one at which a hover's vibration aliases."""
        if self.control.left_out("rate_hz") and (thrust_n := self._hover_thrust_n()):
            density = self.field_density_kg_m3
            speeds = (each.rev_per_s_at(thrust_n, density) for each in self.rotor.values())
            if any(map(self.control.aliases, speeds)):
                self.__dict__["control"] = self.control.model_copy(update={"rate_hz": FILTERED_HZ})
        return self

"""One named error for each way in which an exact calculation can be refused."""


class FixOverflow(OverflowError):
    """A result lies outside the range of `Fix128`, +-2^63."""


class DivisionByZero(ZeroDivisionError):
    """A `Fix128` was divided by zero."""


class ModelError(ValueError):
    """An argument lies outside the domain of a function or model."""


class InvalidNumber(ModelError): ...


class NegativeSquareRoot(ModelError): ...


class NonPositiveLogarithm(ModelError): ...


class RatioOutOfRange(ModelError): ...


class UndefinedAngle(ModelError): ...


class NonPositiveDiameter(ModelError): ...


class NegativeThrustCoefficient(ModelError): ...


class NegativeTorqueCoefficient(ModelError): ...


class DegenerateAxis(ModelError): ...


class NegativeRotationSpeed(ModelError): ...


class NegativeAirDensity(ModelError): ...


class NegativeThrust(ModelError): ...


class NonPositiveDiskArea(ModelError): ...


class UnreachableThrust(ModelError): ...


class HoverInVacuum(ModelError): ...


class NonPositiveArea(ModelError): ...


class NonPositiveAspectRatio(ModelError): ...


class OswaldEfficiencyOutOfRange(ModelError): ...


class NonPositiveLiftSlope(ModelError): ...


class StallAngleOutOfRange(ModelError): ...


class StallTransitionOutOfRange(ModelError): ...


class NegativeZeroLiftDrag(ModelError): ...


class DegenerateAxes(ModelError): ...


class NoLiftLossAtStall(ModelError): ...


class InvalidSpin(ModelError): ...


class InvalidTable(ModelError): ...


class NonPositiveMass(ModelError): ...


class InvalidInertia(ModelError): ...


class DegenerateOrientation(ModelError): ...


class NonPositiveTimeStep(ModelError): ...


class StepTooLong(ModelError): ...


class AltitudeOutOfRange(ModelError): ...


class InvalidMedium(ModelError): ...


class InvalidModel(ModelError): ...


class NoTrim(ModelError): ...


class NoConvergence(ModelError): ...


class NoSteadyState(ModelError): ...

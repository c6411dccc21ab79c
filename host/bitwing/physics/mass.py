"""Mass, centre of mass and inertia, of one part or summed over several."""

from collections.abc import Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from bitwing.physics.linear import Rows, determinant, inverse
from bitwing.physics.vector import ORIGIN, Vector, dot, vector
from bitwing_core.exact.errors import InvalidInertia, NonPositiveMass
from bitwing_core.exact.fix128 import ONE, Fix128

if TYPE_CHECKING:
    from bitwing.physics.vector import Numbers
    from bitwing_core.exact.fix128 import Number


class Matrix(NamedTuple):
    """Three rows."""

    x: Vector
    y: Vector
    z: Vector


def transform(matrix: Matrix, v: Vector) -> Vector:
    """The matrix times the vector."""
    return Vector(dot(matrix.x, v), dot(matrix.y, v), dot(matrix.z, v))


class MassPart(NamedTuple):
    """The inertia tensor is about the part's own centre, in body axes."""

    mass_kg: Fix128
    position_m: Vector
    inertia_kg_m2: Matrix


class MassProperties(NamedTuple):
    """A rigid body's mass and inertia. The inertia is about `centre_m`, in body axes."""

    mass_kg: Fix128
    centre_m: Vector
    inertia_kg_m2: Matrix
    inverse_mass: Fix128
    inverse_inertia: Matrix


def mass_part(
    mass_kg: "Number",
    position_m: "Numbers" = ORIGIN,
    inertia_kg_m2: "Numbers" = ORIGIN,
    products_kg_m2: "Numbers" = ORIGIN,
    size_m: "Numbers" = ORIGIN,
) -> MassPart:
    """A point mass, plus the given moments (xx, yy, zz), plus those of a solid box of `size_m`.

    The products are the integrals of xy, xz and yz over the mass; the tensor holds their negatives.
    """
    mass = Fix128(mass_kg)
    if mass <= 0:
        raise NonPositiveMass("mass_kg must be above zero")
    size = vector(size_m)
    xx, yy, zz = (
        moment + mass * (dot(size, size) - side * side) / 12
        for moment, side in zip(vector(inertia_kg_m2), size, strict=True)
    )
    xy, xz, yz = (-product for product in vector(products_kg_m2))
    tensor = Matrix(Vector(xx, xy, xz), Vector(xy, yy, yz), Vector(xz, yz, zz))
    return MassPart(mass, vector(position_m), tensor)


def _exact(values: Iterable[Fix128]) -> list[Fraction]:
    return [Fraction(value.raw, ONE.raw) for value in values]


def _matrix(rows: Rows) -> Matrix:
    return Matrix(*(vector(row) for row in rows))


def mass_properties(*parts: MassPart) -> MassProperties:
    """The mass, centre and inertia of these parts together, by the parallel-axis theorem."""
    if not parts:
        raise NonPositiveMass("a body needs at least one part with mass")
    masses = _exact(part.mass_kg for part in parts)
    places = [_exact(part.position_m) for part in parts]
    total = sum(masses, Fraction(0))
    centre = [
        sum(m * place[i] for m, place in zip(masses, places, strict=True)) / total for i in range(3)
    ]
    tensor = [[Fraction(0)] * 3 for _ in range(3)]
    for part, mass, place in zip(parts, masses, places, strict=True):
        arm = [place[i] - centre[i] for i in range(3)]
        for i, row in enumerate(part.inertia_kg_m2):
            for j, own in enumerate(_exact(row)):
                diagonal = sum(a * a for a in arm) if i == j else 0
                tensor[i][j] += own + mass * (diagonal - arm[i] * arm[j])
    if any(determinant([row[:size] for row in tensor[:size]]) <= 0 for size in (1, 2, 3)):
        raise InvalidInertia("the inertia must be positive about every axis; give a part a size")
    return MassProperties(
        Fix128(total), vector(centre), _matrix(tensor), Fix128(1 / total), _matrix(inverse(tensor))
    )

"""What every kernel is made of: 32-bit words, and the block of words that it is given.

A kernel is a plain function over ints and word arrays. The desktop runs it as it stands, and the
kernel compiler turns it and its helpers into one viper function for the board.
"""

from array import array
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

if TYPE_CHECKING:
    Words: TypeAlias = array[int] | memoryview
else:
    Words = array | memoryview
Function = TypeVar("Function", bound=Callable[..., object])

# Every block starts with these fields. Kernels set bits in STATUS; only the caller clears them.
KIND = 0
STATUS = 1
SINE = LIFT = FORCE = 2
COSINE = DRAG = 3
TORQUE = 5
AIRSPEED = 8
ANGLE_OF_ATTACK = 9
HEADER_WORDS = 10

# The kinds of block. A plain one is of kind zero.
ROTOR_BLOCK = 1
SURFACE_BLOCK = 2

# The bits of STATUS.
INPUT_LIMITED = 1
DENSITY_LIMITED = 2
SPEED_LIMITED = 4
THRUST_LIMITED = 8
NO_DIRECTION = 16
WRONG_BLOCK = 32
STORE_LIMITED = 64

# MicroPython keeps ints of up to this size off the heap.
SMALL_MAX = (1 << 30) - 1


class Between(NamedTuple):
    """The values that an int may take, ends included: `Annotated[int, Between(0, 1000)]`."""

    low: int
    high: int


ANY_WORD = Between(-(1 << 31), (1 << 31) - 1)


class Size(NamedTuple):
    """The length of a kernel's own block, or of a tuple: `Annotated[Words, Size(16)]`."""

    words: int


class Stated(NamedTuple):
    """For arguments within `takes`, a helper has no fault, and its results lie within `gives`.

    A lookup takes its table first, and then one word. It states only that word's range, since the
    rest depends on the table: the prover goes through that range by cases, for each table.
    """

    takes: tuple[Between, ...]
    gives: tuple[Between, ...] = ()


def stated(
    takes: tuple[Between, ...], gives: tuple[Between, ...] = ()
) -> Callable[[Function], Function]:
    """Marks a helper that the prover takes on trust. tests/core/test_stated.py must bear it out."""

    def mark(helper: Function) -> Function:
        helper.__dict__["stated"] = Stated(takes, gives)
        return helper

    return mark


def kernel(function: Function) -> Function:
    """Mark a function that the board calls, as opposed to a helper that is inlined."""
    function.__dict__["is_kernel"] = True
    return function


def repeated(most: int) -> Callable[[Callable[..., int]], Callable[..., None]]:
    """Marks a driver's kernel that runs again while it returns true, at most so many times."""

    def mark(step: Callable[..., int]) -> Callable[..., None]:
        @wraps(step)
        def run(*blocks: Words) -> None:
            for _ in range(most):
                if not step(*blocks):
                    return

        run.__dict__["repeats"] = most
        return kernel(run)

    return mark


def view(words: Words, start: int) -> Words:
    """The words from `start` on, without a copy."""
    return memoryview(words)[start:]


def mul_high(a: int, b: int) -> int:
    """a * b / 2^32, less than 3 too low: the product of the two low halves is left out."""
    a_high, b_high = a >> 16, b >> 16
    return a_high * b_high + (a_high * (b & 0xFFFF) >> 16) + (b_high * (a & 0xFFFF) >> 16)


def wrapping_product(a: int, b: int) -> int:
    """The low word of a * b. It is for hashes: the one place where a kernel may wrap."""
    return (a * b + (1 << 31) & 0xFFFFFFFF) - (1 << 31)


def outside(value: int, low: int, high: int) -> bool:
    """Whether the value is beyond [low, high]. On the board it is one unsigned comparison."""
    return not low <= value <= high


def nearer_end(value: int, low: int, high: int) -> int:
    """For a value outside the two. It has no branch, which would be twice the code."""
    return -int(value < low) & (low ^ high) ^ high


def limit(block: Words, value: int, low: int, high: int, flag: int) -> int:
    """`value` held within [low, high], setting `flag` in the block's status if it was not."""
    if outside(value, low, high):
        block[STATUS] |= flag
        return nearer_end(value, low, high)
    return value


def refuse_block(block: Words) -> int:
    """The kernel was given another kind of block, and must not read past its header."""
    block[STATUS] |= WRONG_BLOCK
    return 0

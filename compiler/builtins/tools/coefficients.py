#!/usr/bin/env python3
"""Writes cl/generated/: the library's constants and polynomials. Needs mpmath."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from mpmath import mp, mpf  # type: ignore[import-untyped]

NODES = 120
NOTICE = "// Written by tools/coefficients.py. Change that script, not this file.\n"
Function = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Format:
    name: str
    bits: int
    digits: int

    def round(self, value: mpf) -> mpf:
        with mp.workprec(self.digits):
            return +value

    def literal(self, value: mpf) -> str:
        fraction, exponent = float(self.round(value)).hex().split("p")
        return f"{fraction.rstrip('0').rstrip('.')}p{exponent}{'f' if self.bits == 32 else ''}"

    def pick(self, single: float, double: float) -> float:
        return single if self.bits == 32 else double


@dataclass(frozen=True)
class Fit:
    """`weight` turns an error of the polynomial into the relative error of the built-in."""

    name: str
    meaning: str
    low: float
    high: float
    function: Function
    weight: Function
    extra_bits: float = 1


def fits(form: Format) -> Iterator[Fit]:
    def odd(name: str, whole: Function, high: float) -> Fit:
        def tail(z: mpf) -> mpf:
            return (whole(mp.sqrt(z)) / mp.sqrt(z) - 1) / z

        meaning = f"{name}(r) = r + r^3 p(r^2)"
        return Fit(name, meaning, 0, high**2, tail, lambda z: z / (1 + z * tail(z)))

    def scaled_erfc(t: mpf) -> mpf:
        a = 3 * (1 + t) / (1 - t)
        return mp.erfc(a) * mp.exp(a * a) * (1 + 2 * a)

    def stirling(z: mpf) -> mpf:
        a = 1 / mp.sqrt(z)
        return a * (mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2)

    def atanh_tail(z: mpf) -> mpf:
        return 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z

    yield odd("sin", mp.sin, 0.795)
    yield odd("sinh", mp.sinh, 1)
    yield odd("tanh", mp.tanh, 0.625)
    yield odd("asin", mp.asin, 0.5)
    yield odd("atan", mp.atan, 1)
    yield Fit("cos", "cos(r) = 1 + r^2 p(r^2)", 0, 0.633, lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, abs)
    yield Fit("exp", "e^r = 1 + r + r^2 p(r)", -0.348, 0.348, lambda r: (mp.expm1(r) - r) / r**2, abs)
    yield Fit("erf", "erf(r) = r + r p(r^2)", 0, 1, lambda z: mp.erf(z**0.5) / z**0.5 - 1, lambda _: 1, 0)
    meaning = "erfc(a) = p((a - 3) / (a + 3)) / (e^(a^2) (1 + 2a))"
    yield Fit("erfc", meaning, -1, form.pick(0.58, 0.81), scaled_erfc, lambda _: 1, 0)
    meaning = "1 / gamma(1 + r) = 1 + r p(r)"
    yield Fit("gamma", meaning, -0.5, 0.5, lambda r: (mp.rgamma(1 + r) - 1) / r, lambda _: 1, 0)
    meaning = "lgamma(a) = (a - 1/2) log(a) - a + log(2 pi) / 2 + p(1 / a^2) / a"
    yield Fit("stirling", meaning, 0, 1 / 64, stirling, mp.sqrt)
    meaning = "2 atanh(s) = 2s + s^3 p(s^2)"
    yield Fit("atanh", meaning, 0, 0.02945, atanh_tail, lambda z: z / 2, form.pick(6, 1))
    if form.bits == 32:
        meaning = "log(1 + f) = f + f^2 p(f)"
        yield Fit("log", meaning, -0.293, 0.4143, lambda f: (mp.log1p(f) - f) / f**2, abs)
    else:
        meaning, third = "2 atanh(s) = 2s + 2/3 s^3 + s^5 p(s^2)", mpf(2) / 3
        yield Fit(
            "atanh_wide", meaning, 0, 0.02945, lambda z: (atanh_tail(z) - third) / z, lambda z: z * z, 11
        )


def solve(fit: Fit, form: Format) -> tuple[list[mpf], mpf]:
    """The shortest weighted least-squares fit on Chebyshev nodes that is good enough, and its error.

    Coefficients are rounded one at a time from the lowest, and the rest refitted to make up for it.
    """
    middle, radius = mpf(fit.high + fit.low) / 2, mpf(fit.high - fit.low) / 2
    nodes = [middle + radius * mp.cospi(mpf(2 * i + 1) / (2 * NODES)) for i in range(NODES)]
    points = [(x, fit.function(x), fit.weight(x)) for x in nodes]
    moments = [mp.fsum(w * w * x**k for x, _, w in points) for k in range(64)]
    targets = [mp.fsum(w * w * x**k * y for x, y, w in points) for k in range(32)]

    def complete(fixed: list[mpf], terms: int) -> list[mpf]:
        free = range(len(fixed), terms)
        gram = mp.matrix([[moments[i + j] for j in free] for i in free])
        right = [targets[i] - mp.fsum(c * moments[i + j] for j, c in enumerate(fixed)) for i in free]
        return fixed + list(mp.lu_solve(gram, right))

    def error(coefficients: list[mpf]) -> mpf:
        return max(abs((mp.polyval(coefficients[::-1], x) - y) * w) for x, y, w in points)

    goal = mpf(2) ** -(form.digits + fit.extra_bits)
    terms = next(count for count in range(2, 32) if error(complete([], count)) < goal)
    rounded: list[mpf] = []
    while len(rounded) < terms:
        rounded.append(form.round(complete(rounded, terms)[len(rounded)]))
    return rounded, error(rounded)


def polynomial(fit: Fit, form: Format) -> str:
    coefficients, error = solve(fit, form)
    first, *rest = (form.literal(c) for c in reversed(coefficients))
    steps = "".join(f"    p = madd(p, x, {c});\n" for c in rest)
    return (
        f"\n// {fit.meaning}, within 2^{float(mp.log(error, 2)):.1f}\n"
        f"static {form.name} {fit.name}_poly_f{form.bits}({form.name} x) {{\n"
        f"    {form.name} p = {first};\n{steps}    return p;\n}}\n"
    )


def constants(form: Format) -> Iterator[tuple[str, mpf]]:
    def pieces(name: str, value: mpf, grids: list[float]) -> Iterator[tuple[str, mpf]]:
        """Pieces that sum to `value`. All but the last are multiples of 2^-grid, so products are exact."""
        for index, grid in enumerate(grids):
            piece = mp.nint(value * 2**grid) / 2**grid
            yield f"{name}_{index}", piece
            value -= piece
        yield f"{name}_{len(grids)}", value

    for name, value in (("PI", +mp.pi), ("LN2", +mp.ln2), ("LOG2_E", 1 / mp.ln2), ("TWO_THIRDS", mpf(2) / 3)):
        yield name, value
        yield f"{name}_TAIL", value - form.round(value)
    yield "PI_TAIL_2", mp.pi - form.round(+mp.pi) - form.round(mp.pi - form.round(+mp.pi))
    yield from pieces("LN2", +mp.ln2, [form.pick(16, 42)])
    yield from pieces("LOG10_2", mp.log10(2), [form.pick(17, 43)])
    yield from pieces("HALF_PI", mp.pi / 2, [form.pick(14, 32), form.digits, form.pick(39, 86)])
    yield from {
        "INVERSE_PI": 1 / mp.pi,
        "LN10": +mp.ln10,
        "LOG2_10": mp.ln10 / mp.ln2,
        "LOG10_E": 1 / mp.ln10,
        "SQRT_HALF": mp.sqrt(0.5),
        "SQRT_TWO_PI": mp.sqrt(2 * mp.pi),
        "LOG_SQRT_TWO_PI": mp.log(2 * mp.pi) / 2,
        "DEGREE": mp.pi / 180,
        "RADIAN": 180 / mp.pi,
    }.items()


def two_over_pi(form: Format) -> str:
    count = int(form.pick(7, 37))
    with mp.workprec(32 * count + 64):
        words = [int(mp.ldexp(2 / mp.pi, 32 * (i + 1))) % 2**32 for i in range(count)]
    steps = "".join(f"    word = index >= {i} ? {word:#010x}u : word;\n" for i, word in enumerate(words))
    return (
        "\n// The 32-bit words of 2 / pi. Selects, because an array would cost memory on every path.\n"
        f"static uint two_over_pi_word_f{form.bits}(int index) {{\n"
        f"    uint word = 0;\n{steps}    return word;\n}}\n"
    )


def main() -> None:
    mp.prec = 400
    folder = Path(__file__).parent.parent / "cl" / "generated"
    for form in (Format("float", 32, 24), Format("double", 64, 53)):
        defines = "".join(f"#define {name}_f{form.bits} ({form.literal(v)})\n" for name, v in constants(form))
        polynomials = "".join(polynomial(fit, form) for fit in fits(form))
        (folder / f"{form.name}.cl").write_text(f"{NOTICE}\n{defines}{two_over_pi(form)}{polynomials}")


if __name__ == "__main__":
    main()

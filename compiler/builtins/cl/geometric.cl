// The common and geometric functions. Shorter vectors arrive here padded with zeros.

real min(real x, real y) { return fmin(x, y); }
real max(real x, real y) { return fmax(x, y); }
real clamp(real x, real low, real high) { return fmin(fmax(x, low), high); }
real degrees(real x) { return x * RADIAN; }
real radians(real x) { return x * DEGREE; }
real mix(real x, real y, real share) { return madd(y - x, share, x); }
real step(real edge, real x) { return x < edge ? 0 : 1; }
real sign(real x) { return x != x ? 0 : copysign(x == 0 ? 0 : 1, x); }

real smoothstep(real low, real high, real x) {
    real t = clamp((x - low) / (high - low), 0, 1);
    return t * t * madd(t, -2, 3);
}

static real sum_of_squares(real4 v) { return madd(v.z, v.z, madd(v.y, v.y, madd(v.x, v.x, v.w * v.w))); }

real length(real4 v) {
    real squares = sum_of_squares(v), result = sqrt(squares);
    int shift = rescue_exponent(squares);
    if (shift != 0) {
        result = sqrt(sum_of_squares(v * power_of_two(shift))) * power_of_two(-shift);
    }
    return result;
}

static real inf_to_one(real x) { return copysign(fabs(x) == INF ? 1 : 0, x); }

real4 normalize(real4 v) {
    real squares = sum_of_squares(v), last_factor = 1;
    int shift = rescue_exponent(squares);
    if (shift != 0) {
        real factor = power_of_two(shift);
        squares = sum_of_squares(v * factor);
        if (squares == INF) {
            v = (real4)(inf_to_one(v.x), inf_to_one(v.y), inf_to_one(v.z), inf_to_one(v.w));
            squares = sum_of_squares(v);
        } else if (shift > 0) {
            v *= factor;
            squares = squares == 0 ? 1 : squares;
        } else {
            // Shrunk any earlier, a small component would lose its digits.
            last_factor = factor;
        }
    }
    return v * rsqrt(squares) * last_factor;
}

real distance(real4 a, real4 b) { return length(a - b); }

real4 cross(real4 a, real4 b) {
    return (real4)(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x, 0);
}

real fast_length(real4 v) { return sqrt(sum_of_squares(v)); }
real fast_distance(real4 a, real4 b) { return fast_length(a - b); }

real4 fast_normalize(real4 v) {
    real squares = sum_of_squares(v);
    return v * (squares < MIN_NORMAL ? 1 : rsqrt(squares));
}

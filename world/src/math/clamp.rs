//! Minimum, maximum and clamp in one instruction each. The standard functions spend several more
//! on handling a NaN bound, or bounds that are in the wrong order.

/// Clamping for inner loops. The bounds must not be NaN.
pub trait FastClamp: Sized {
    /// Returns the smaller of `self` and `max`.
    fn at_most(self, max: Self) -> Self;

    /// Returns the greater of `self` and `min`.
    fn at_least(self, min: Self) -> Self;

    /// Clamps `self` to a range. If `min` is greater than `max`, the result is `max`.
    #[inline]
    fn between(self, min: Self, max: Self) -> Self {
        self.at_least(min).at_most(max)
    }
}

impl FastClamp for f32 {
    #[inline]
    fn at_most(self, max: Self) -> Self {
        if self < max { self } else { max }
    }

    #[inline]
    fn at_least(self, min: Self) -> Self {
        if self > min { self } else { min }
    }
}

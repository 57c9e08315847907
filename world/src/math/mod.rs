//! Fast replacements for standard floating-point functions, for use in inner loops.

mod angle;
mod clamp;
mod rounding;

pub use angle::{fast_angle, wrap_angle};
pub use clamp::FastClamp;
pub use rounding::grid_cell;

#[cfg(test)]
mod tests {
    use glam::Vec2;

    use super::*;

    #[test]
    fn the_quick_forms_agree_with_the_usual_ones() {
        for angle in (-2000..2000).map(|it| it as f32 / 100.0) {
            let vector = Vec2::from_angle(angle) * 7.0;
            assert!((fast_angle(vector) - vector.to_angle()).abs() < 1e-4, "{angle}");
            assert!((wrap_angle(angle) - vector.to_angle()).abs() < 1e-4, "{angle}");
            for point in [vector, vector.round(), vector * 9000.0] {
                assert_eq!(grid_cell(point, 2.0), (point / 2.0).floor().as_ivec2());
            }
        }
    }
}

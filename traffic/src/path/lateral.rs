//! How far to one side of its route a vehicle drives.

use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

/// A sideways offset from the centre line that changes along the way: pairs of an odometer reading
/// and the metres to the right there. It is linear between them, and level before and after.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LateralProfile(pub ThinVec<(f64, f32)>);

impl LateralProfile {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn offset_at(&self, odometer: f64) -> f32 {
        let next = self.0.partition_point(|it| it.0 <= odometer);
        match (next.checked_sub(1).map(|it| self.0[it]), self.0.get(next)) {
            (Some(from), Some(to)) => {
                from.1 + (to.1 - from.1) * ((odometer - from.0) / (to.0 - from.0)) as f32
            }
            (Some(only), None) | (None, Some(&only)) => only.1,
            (None, None) => 0.0,
        }
    }

    /// Returns the offset that the profile ends with.
    pub fn final_offset(&self) -> f32 {
        self.0.last().map_or(0.0, |it| it.1)
    }
}

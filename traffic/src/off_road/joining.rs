//! Puts a vehicle that is off the lanes back on a link, without moving it.

use townsfolk_world::{outline::VehicleOutline, roads::LanePosition};

use crate::{
    avoidance::Stretch,
    kinematics::{DrivingStyle, Ego},
    network::{EdgeId, Edges},
    path::Path,
    shared::Surroundings,
};

/// A vehicle whose centre is within this many metres of a link's centre line is in that lane.
pub const IN_LANE: f32 = 1.5;
/// A vehicle is in line with a lane if the cosine of the angle between them is above this.
pub const IN_LINE: f32 = 0.9;

/// A link that a vehicle is on or beside, and in line with.
pub struct Alongside {
    pub link: EdgeId,
    /// The metres along the link to the vehicle's rear.
    pub rear: f32,
    pub at: LanePosition,
}

/// Returns the nearest link within `reach` metres that runs the way the vehicle points, and that it
/// fits on.
pub fn link_alongside(reach: f32, ego: &Ego, around: &Surroundings) -> Option<Alongside> {
    let links = around.world.roads.lanes_near(ego.kinematics.position, reach).filter_map(|at| {
        let (link, along) = around.edges.at(at.lane, at.along);
        let rear = along - ego.length / 2.0;
        let ramp = ego.style.class.shortest_shift((at.offset.abs() - 0.5).max(0.0));
        let fits = rear > -0.5 && rear + ego.length + ramp < around.edges[link].length - 0.2;
        let is_fit =
            around.edges.is_link(link) && fits && at.direction.dot(ego.kinematics.facing) > IN_LINE;
        is_fit.then_some(Alongside { link, rear, at })
    });
    links.min_by(|a, b| a.at.offset.abs().total_cmp(&b.at.offset.abs()))
}

impl Alongside {
    /// Whether no other vehicle is beside this one on the link, or is about to be.
    pub fn is_free(&self, ego: &Ego, around: &Surroundings) -> bool {
        let span = [self.rear, self.rear + ego.length];
        let stretch = Stretch {
            edge: self.link,
            span,
            during: [0.0; 2],
            is_long_only: false,
            is_held: false,
        };
        // Whoever is behind has seen the vehicle's mark, and will stop for it unless it is passing.
        let is_beside = |it: &crate::occupancy::Presence, metres: f32| {
            metres < if it.notice.is_off_lane { it.reach } else { it.length }
        };
        stretch.occupant(ego.id, is_beside, around).is_none()
    }

    pub fn into_path(self, ego: &Ego, edges: &Edges) -> Path {
        let mut path = Path::new(vec![self.link], self.rear, edges);
        ease_in(&mut path, &ego.outline(), ego.speed, ego.style, edges);
        path
    }
}

/// Gives a path the lateral profile that leads from where a body is to the centre line.
pub fn ease_in(
    path: &mut Path,
    body: &VehicleOutline,
    speed: f32,
    style: &DrivingStyle,
    edges: &Edges,
) {
    let front = path.fit_to(body, style, edges);
    if !path.lateral.is_empty() {
        let room = path.to_stop_line() - style.handling.length - style.handling.wheelbase;
        let ramp = (2.0 * speed).max(4.0).min(room).max(style.class.shortest_shift(front));
        path.shift_to(0.0, ramp, style);
    }
}

//! The view through which a task gets into and out of vehicles, and drives them.

use glam::Vec3;
use townsfolk_messages::{
    AgentId,
    channel::TaskKey,
    city_request::CityRequest,
    claim::{ClaimId, Refused},
    driving::{Authority, DriveEnd},
    perception::FactionMember,
    token::Token,
    vehicle::{CARJACKED, DRIVER_SEAT, DriveGoal, HoldUp, LetMeOut, OpenDoor, Oust, STOLE},
};
use townsfolk_traffic::{CarView, HARMLESS_SPEED};
use townsfolk_world::ground::STEP_HEIGHT;

use super::{Claims, Others};
use crate::{
    npc::{
        NpcRecord, Seat,
        systems::{crimes, driving, presence},
    },
    task::{DriveSpec, Places},
    turn::TurnContext,
};

/// Seconds of a vehicle's path ahead that a person on foot keeps out of.
const LOOK_AHEAD_SECONDS: f32 = 3.0;
/// Metres within which a person on foot looks for vehicles.
const LOOKOUT_RADIUS: f32 = 100.0;

/// The vehicles, and the agent's seat in one. Once the agent has taken a seat, it stays there after
/// the task ends.
pub struct Vehicles<'a> {
    pub(in crate::task) turn: &'a mut TurnContext,
    pub(in crate::task) record: &'a mut NpcRecord,
    pub(in crate::task) key: TaskKey,
}

impl Vehicles<'_> {
    /// The seat that the agent is in.
    pub fn seat(&self) -> Option<Seat> {
        self.record.vehicle_seat()
    }

    /// Whether the town has any vehicles.
    pub fn are_about(&self) -> bool {
        !self.turn.fleet().is_empty()
    }

    /// Where a person stands to get into a seat, if there is such a vehicle and such a seat.
    pub fn door(&self, vehicle: AgentId, seat: u16) -> Option<Vec3> {
        Some(
            self.turn
                .fleet()
                .get(vehicle)
                .filter(|it| seat < it.spec.handling.seats)?
                .door(seat, &self.turn.static_data.world),
        )
    }

    /// The route to a seat's door. The first point can be reached by an ordinary walk. The others
    /// lead from there over the carriageway and round the vehicle, and must be crossed in straight
    /// lines.
    pub fn way_to_door(&self, vehicle: AgentId, seat: u16) -> Option<Vec<Vec3>> {
        let world = &self.turn.static_data.world;
        let here = self.turn.position();
        let door = self.door(vehicle, seat)?;
        let car = self.turn.fleet().get(vehicle)?;
        let mut terrain = self.turn.blackboard.closures.terrain(world);
        let situation = self.turn.world_situation();
        let is_open = |from: Vec3| {
            let way = [vec![from], car.way_to_door(from, seat, world)].concat();
            let is_clear = |leg: &[Vec3]| {
                situation.is_line_clear([leg[0], leg[1]].map(|it| it + Vec3::Z * STEP_HEIGHT))
            };
            (from.z - door.z).abs() <= 2.0 * STEP_HEIGHT && way.windows(2).all(is_clear)
        };
        let is_at_hand = here.distance(door) < car.spec.handling.length && is_open(here);
        let beside = door + (door - car.kinematics.position).normalize_or_zero();
        let start = if is_at_hand {
            here
        } else {
            terrain
                .standing_room(beside, world.settings.walking.radius)
                .unwrap_or_else(|| world.navigation.nearest(door).position)
        };
        // Where a wall is in the way of that, the walk itself must find the door, or fail.
        let start = if is_open(start) { start } else { door };
        Some([start].into_iter().chain(car.way_to_door(start, seat, world)).collect())
    }

    /// Whether a vehicle is standing still, outside any junction.
    pub fn is_at_rest(&self, vehicle: AgentId) -> bool {
        self.turn.fleet().get(vehicle).is_some_and(|it| it.is_at_rest)
    }

    /// A vehicle's position, and its velocity in metres a second.
    pub fn motion(&self, vehicle: AgentId) -> Option<[Vec3; 2]> {
        self.turn.fleet().get(vehicle).map(|it| [it.kinematics.position, it.kinematics.velocity()])
    }

    /// The vehicle that someone sits in, if that is within 100 metres.
    pub fn carrying(&self, person: AgentId) -> Option<AgentId> {
        self.turn.fleet().vehicle_of(person, self.turn.position(), LOOKOUT_RADIUS).map(|it| it.id)
    }

    /// Whether a vehicle has somewhere to go, or is driven by the game.
    pub fn is_under_way(&self, vehicle: AgentId) -> bool {
        self.turn.fleet().get(vehicle).is_some_and(|it| {
            it.drive_command.authority == Authority::Host
                || !matches!(it.drive_command.goal, DriveGoal::Halt(_))
        })
    }

    /// Whether a vehicle is in a parking space, or anywhere else off the lanes.
    pub fn is_out_of_the_way(&self, vehicle: AgentId) -> bool {
        self.turn.fleet().get(vehicle).is_none_or(|it| !it.is_on_a_lane)
    }

    /// Whether any vehicle that kept straight on would touch a person at `position` within three
    /// seconds. A vehicle that is only held up is assumed to creep forward.
    pub fn would_strike(&self, position: Vec3) -> bool {
        self.passing(position).next().is_some()
    }

    fn passing(&self, position: Vec3) -> impl Iterator<Item = &CarView> {
        let clearance = 2.0 * self.turn.static_data.world.settings.walking.radius;
        let near = self.turn.fleet().around(position, LOOKOUT_RADIUS);
        near.filter(move |it| it.would_pass(position, clearance, self.turn.now, LOOK_AHEAD_SECONDS))
    }

    /// The point to head for on a straight walk to `to`: that point, or a corner of a vehicle that stands in the way.
    pub fn way_round_to(&self, to: Vec3) -> Vec3 {
        let (here, now) = (self.turn.position(), self.turn.now);
        let radius = self.turn.static_data.world.settings.walking.radius;
        let in_the_way =
            |end: Vec3, radius| self.turn.fleet().standing_across([here, end], radius, now).next();
        let Some(outline) = in_the_way(to, radius).map(|it| it.outline().grown(3.0 * radius))
        else {
            return to;
        };
        let corners = [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)];
        let corners = corners
            .map(|(ahead, left)| outline.point(ahead * outline.half.x, left * outline.half.y));
        let open = corners
            .into_iter()
            .filter(|&it| it.distance(here) > radius && in_the_way(it, 0.0).is_none());
        open.min_by_key(|it| it.distance(to).to_bits()).unwrap_or(to)
    }

    /// Like [`would_strike`](Self::would_strike), for the vehicles that are moving now.
    pub fn is_traffic_coming(&self, position: Vec3) -> bool {
        self.passing(position).any(|it| !it.kinematics.is_standing())
    }

    /// The nearest empty, stationary vehicle within `radius` metres. It must be the agent's own,
    /// unless `may_be_anyones` is set. It is never a locked one.
    pub fn nearest_empty(&self, radius: f32, may_be_anyones: bool) -> Option<AgentId> {
        let here = self.turn.position();
        let free = self.turn.fleet().around(here, radius).filter(|it| {
            it.drive_command.authority == Authority::Nobody
                && it.is_at_rest
                && !it.is_hosted
                && !it.is_locked
                && it.drive_command.damage < 1.0
                && it.drive_command.temporary_stop.is_none()
                && it.drive_command.seats.iter().all(Option::is_none)
                && (may_be_anyones || it.owner == Some(self.turn.agent))
        });
        free.map(|it| (it.kinematics.position.distance(here), it.id))
            .filter(|it| it.0 <= radius)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|it| it.1)
    }

    /// Asks for a vehicle of the agent's own to be parked nearby and out of sight. That happens if
    /// the agent has none nearby, and there is parking near `to`. Returns the radius in metres
    /// within which to look for the vehicle, two ticks later.
    pub fn fetch(&mut self, model: &str, to: Vec3) -> f32 {
        let from = self.turn.position();
        self.turn.send_to_city(CityRequest::FetchVehicle { model: model.into(), from, to });
        self.turn.static_data.world.settings.traffic.parking_radius
    }

    /// Asks for a seat, or for any passenger seat if `seat` is `None`. The answer comes as for a
    /// claim on a place, and the granted point is at the seat's door.
    ///
    /// # Errors
    /// The claim fails at once if there is no such vehicle, or if the agent has too many claims.
    pub fn claim(&mut self, vehicle: AgentId, seat: Option<u16>) -> Result<ClaimId, Refused> {
        self.turn.fleet().get(vehicle).ok_or(Refused::Gone)?;
        let mut claims = Claims { turn: self.turn, record: self.record, key: self.key };
        claims.claim_token(Token::Seat(vehicle, seat))
    }

    /// Opens the door of the seat that the agent has been granted. Traffic keeps clear of the door
    /// until the seat is taken or given up.
    pub fn open_door(&mut self, vehicle: AgentId) {
        Others(self.turn).send_limited(vehicle, OpenDoor);
    }

    /// Puts the agent in a seat that it has been granted, and out of any other, in one step.
    /// Returns false if the agent has no such grant. For a player, taking the wheel of one of the town's
    /// parked cars or police vehicles is the action `stole`, which is a crime.
    pub fn take(&mut self, claim: ClaimId) -> bool {
        let is_taken = presence::take_vehicle_seat(self.record, claim, self.turn);
        let wheel =
            self.seat().filter(|it| is_taken && it.index == DRIVER_SEAT && self.record.is_player());
        let car = wheel.and_then(|it| self.turn.fleet().get(it.vehicle));
        if car.is_some_and(|it| it.is_parked_car || it.spec.handling.police && !it.is_the_games) {
            crimes::emit_action(self.record, STOLE, None, self.turn);
        }
        is_taken
    }

    /// Makes a vehicle stand for a few seconds, in which nobody else gets a seat. Returns false, and does
    /// nothing, if the vehicle is faster than a brisk walk.
    pub fn hold_up(&mut self, vehicle: AgentId) -> bool {
        self.motion(vehicle).is_some_and(|[_, velocity]| velocity.length() <= HARMLESS_SPEED)
            && Others(self.turn).send_limited(vehicle, HoldUp)
    }

    /// If the agent is a player at a wheel, hands that vehicle's body to the game until the agent gets out.
    pub fn hand_body_to_game(&mut self) {
        if let Some(seat) = self.seat().filter(|it| it.index == DRIVER_SEAT)
            && self.record.is_player()
        {
            self.turn.send_to_city(CityRequest::HostBodyForDriver(seat.vehicle));
        }
    }

    /// Puts the agent outside, at its seat's door, even if the vehicle is moving.
    pub fn jump_out(&mut self) {
        presence::leave_vehicle_seat(self.record, self.turn);
    }

    /// Pulls out whoever is in a seat, if the vehicle is at rest. That is the action `carjacked`, which is a crime.
    pub fn oust(&mut self, vehicle: AgentId, seat: u16) {
        let Some(car) = self.turn.fleet().get(vehicle).filter(|it| it.is_at_rest) else { return };
        let occupant = car.drive_command.occupants().find(|it| it.0 == seat);
        let victim = occupant
            .map(|(_, agent)| FactionMember { agent, faction: self.turn.faction_of(agent) });
        if victim.is_some() || car.drive_command.crew.has_stand_in(seat) {
            crimes::emit_action(self.record, CARJACKED, victim, self.turn);
        }
        Others(self.turn).send_limited(vehicle, Oust(seat));
    }

    /// Asks the agent's vehicle to stop for a few seconds.
    /// [`VehicleNews::Halted`](crate::task::VehicleNews::Halted) follows.
    pub fn ask_to_stop(&mut self) {
        if let Some(seat) = self.seat() {
            self.turn.send(seat.vehicle, LetMeOut);
        }
    }

    /// Whether a vehicle is coming that could not stop for the agent, if it got out now.
    pub fn is_traffic_at_the_door(&self) -> bool {
        let door = self.seat().and_then(|seat| self.door(seat.vehicle, seat.index));
        let world = &self.turn.static_data.world;
        door.is_some_and(|it| self.turn.fleet().is_too_late_to_stop_for(it, self.turn.now, world))
    }

    /// Puts the agent outside, at its seat's door. Returns false, and leaves it in its seat, if the
    /// vehicle is not at rest.
    pub fn get_out(&mut self) -> bool {
        let can_leave = self.seat().is_none_or(|seat| self.is_at_rest(seat.vehicle));
        if can_leave {
            presence::leave_vehicle_seat(self.record, self.turn);
        }
        can_leave
    }

    /// Gives the agent's vehicle a drive order, in place of any other. The order is withdrawn when
    /// the task ends. [`VehicleNews::Ended`](crate::task::VehicleNews::Ended) says how the drive
    /// ended.
    ///
    /// # Errors
    /// The order fails at once if the agent is not in the driver's seat, or if the target is gone.
    pub fn drive(&mut self, spec: &DriveSpec) -> Result<(), DriveEnd> {
        self.seat().filter(|seat| seat.index == DRIVER_SEAT).ok_or(DriveEnd::NotDriver)?;
        spec.check(Places::new(&self.turn.static_data.world)).map_err(|_| DriveEnd::TargetLost)?;
        let order = spec.to_drive_order(self.turn).ok_or(DriveEnd::TargetLost)?;
        driving::send_order(self.record, order, self.key, self.turn);
        Ok(())
    }
}

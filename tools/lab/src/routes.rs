//! `bench routes`: times whole, straightened walking routes on one thread, through the public query.

use std::{hint::black_box, time::Duration};

use cpu_time::ThreadTime;
use serde::Serialize;
use townsfolk::{Error, Frame, Town, Vec3, World};
use townsfolk_messages::Random;

/// The results of `bench routes`.
#[derive(Serialize)]
pub struct RouteBench {
    /// The number of queries in one pass.
    pub queries: usize,
    /// How many of them have a route.
    pub found: usize,
    /// The mean length of those routes, in metres.
    pub mean_metres: f64,
    /// The mean number of corners of those routes, with both ends.
    pub mean_corners: f64,
    /// The queries that are answered in a CPU second in the first pass, which also makes the tiles.
    pub first_routes_per_second: f64,
    /// The queries that are answered in a CPU second in the later passes.
    pub routes_per_second: f64,
}

impl RouteBench {
    /// Draws pairs of points from a world's ways. The same world always gives the same pairs.
    pub fn random_queries(world: &World, count: usize) -> Vec<[Vec3; 2]> {
        let ends: Vec<_> = world.ways().flatten().collect();
        let mut random = Random::keyed([]);
        let mut draw = || ends.get(random.below(ends.len())).copied();
        (0..count).filter_map(|_| Some([draw()?, draw()?])).collect()
    }

    /// Answers all `queries` once, and then again and again for at least `seconds` of CPU time.
    pub fn measure(world: &World, queries: &[[Vec3; 2]], seconds: f64) -> Result<Self, Error> {
        if queries.is_empty() {
            return Err(Error::Invalid("there are no routes to time".into()));
        }
        let frame = Town::builder(world).workers(1).lockstep()?.frame();
        let began = ThreadTime::now();
        let routes = answer_all(&frame, queries)?;
        let first_pass = began.elapsed();

        let began = ThreadTime::now();
        let mut passes = 0;
        while passes == 0 || began.elapsed().as_secs_f64() < seconds {
            for &[from, to] in queries {
                black_box(frame.path(from, to)?);
            }
            passes += 1;
        }
        let rate =
            |passes: usize, took: Duration| (passes * queries.len()) as f64 / took.as_secs_f64();
        let routes_per_second = rate(passes, began.elapsed());

        let mean = |total: f64| total / routes.len().max(1) as f64;
        let legs = routes.iter().flat_map(|corners| corners.windows(2));
        Ok(Self {
            queries: queries.len(),
            found: routes.len(),
            mean_metres: mean(legs.map(|leg| f64::from(leg[0].distance(leg[1]))).sum()),
            mean_corners: mean(routes.iter().map(Vec::len).sum::<usize>() as f64),
            first_routes_per_second: rate(1, first_pass),
            routes_per_second,
        })
    }
}

/// Returns the corners of each route that is found.
fn answer_all(frame: &Frame, queries: &[[Vec3; 2]]) -> Result<Vec<Vec<Vec3>>, Error> {
    queries.iter().filter_map(|&[from, to]| frame.path(from, to).transpose()).collect()
}

//! A sparse bitmap of where lanes may be, to the half metre. Most people are on no lane, and one
//! bit says so.

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};
use townsfolk_content::geometry;
use townsfolk_world::{math, roads::Roads};

/// Someone within this many metres of a lane may be touched by its traffic, since in a bend the
/// corners of a vehicle reach to the lane's very edge.
pub const ROAD_MARGIN: f32 = 0.3;
/// The side of a pixel, in metres.
const PIXEL: f32 = 0.5;
/// The side of a tile, in pixels.
const TILE_PIXELS: i32 = 128;
/// The metres of a lane that are drawn at once, so that a diagonal lane is not tested over all of
/// its bounding box.
const STROKE: f32 = 4.0;

/// A tile has one word for each square of 8 by 8 pixels, so that a walker's next strides are mostly
/// in one word.
const TILE_WORDS: usize = (TILE_PIXELS * TILE_PIXELS / 64) as usize;

/// One bit for each pixel that a lane or its margin touches, at any height.
#[derive(Debug, Serialize, Deserialize)]
pub struct RoadMask {
    /// The column and row of the south-west tile.
    first: IVec2,
    /// The number of columns and rows of tiles.
    size: IVec2,
    /// For each tile, row by row, where it starts in `words`.
    tile_starts: Vec<u32>,
    /// One blank tile, followed by those that have a lane.
    words: Vec<u64>,
}

impl RoadMask {
    pub(super) fn of(roads: &Roads) -> Self {
        let points = roads.lanes.iter().flat_map(|lane| lane.line.points()).map(|it| it.truncate());
        let widest = roads.lanes.iter().map(|lane| lane.width).fold(0.0, f32::max);
        let [first, last] = geometry::bounds(points, widest + PIXEL)
            .map(|it| math::grid_cell(it, PIXEL * TILE_PIXELS as f32));
        let size = (last - first + 1).max(IVec2::ZERO);
        let tile_starts = vec![0; size.element_product() as usize];
        let mut mask = Self { first, size, tile_starts, words: vec![0; TILE_WORDS] };
        for lane in &roads.lanes {
            for ends in lane.line.points().windows(2) {
                let strokes = (ends[0].distance(ends[1]) / STROKE).ceil().max(1.0);
                for stroke in 0..strokes as u32 {
                    let line = [stroke, stroke + 1]
                        .map(|it| ends[0].lerp(ends[1], it as f32 / strokes).truncate());
                    mask.draw(line, lane.width / 2.0 + ROAD_MARGIN + PIXEL * 0.72);
                }
            }
        }
        mask
    }

    /// Returns a pixel's tile, and its word and its bit in that tile.
    #[inline]
    fn locate(&self, pixel: IVec2) -> Option<(usize, usize, u64)> {
        let tile = (pixel >> TILE_PIXELS.ilog2()) - self.first;
        let within = pixel & (TILE_PIXELS - 1);
        let word = within.y / 8 * (TILE_PIXELS / 8) + within.x / 8;
        let bit = within.y % 8 * 8 + within.x % 8;
        (tile.cmpge(IVec2::ZERO) & tile.cmplt(self.size))
            .all()
            .then(|| ((tile.y * self.size.x + tile.x) as usize, word as usize, 1 << bit))
    }

    /// Sets every pixel whose centre is within `reach` metres of a segment.
    fn draw(&mut self, line: geometry::Segment, reach: f32) {
        let [low, high] = geometry::bounds(line, reach).map(|it| math::grid_cell(it, PIXEL));
        for pixel in
            (low.y..high.y + 1).flat_map(|y| (low.x..high.x + 1).map(move |x| IVec2::new(x, y)))
        {
            let centre = (pixel.as_vec2() + 0.5) * PIXEL;
            let nearest = line[0].lerp(line[1], geometry::nearest_fraction(line, centre));
            if nearest.distance_squared(centre) <= reach * reach
                && let Some((tile, word, bit)) = self.locate(pixel)
            {
                if self.tile_starts[tile] == 0 {
                    self.tile_starts[tile] = self.words.len() as u32;
                    self.words.extend([0; TILE_WORDS]);
                }
                self.words[self.tile_starts[tile] as usize + word] |= bit;
            }
        }
    }

    /// Returns the word that has a point's pixel, and the pixel's bit.
    #[inline]
    pub fn pixel(&self, point: Vec2) -> Option<(&u64, u64)> {
        let (tile, word, bit) = self.locate(math::grid_cell(point, PIXEL))?;
        Some((&self.words[self.tile_starts[tile] as usize + word], bit))
    }
}

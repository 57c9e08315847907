//! Reads the faces of a Wavefront OBJ file, with the `tobj` crate.
//!
//! `tobj` has no limits, does not say where an error is, and does not accept everything that
//! exporters write. So the text is first cut down to plain `v` and `f` statements, each on its
//! original line, and the faces are checked against the limits on the way.

use glam::Vec3;
use tobj::{LoadError, LoadOptions};

use super::{
    LevelScene, MAX_TRIANGLES, floors::normal, to_world, too_many_triangles, world_position,
};
use crate::Options;

/// The maximum number of corners of one face. The faces of a navigation mesh have a dozen at most.
const MAX_CORNERS: usize = 4096;

/// A face is upright if its unit normal rises by less than this.
const UPRIGHT: f32 = 0.05;

/// The vertices and faces of an OBJ file, rewritten in the form that `tobj` accepts.
#[derive(Default)]
struct PlainObj {
    /// One line for each line of the file. It is blank unless a vertex or a face ends there.
    text: String,
    vertex_count: usize,
    /// The number of triangles that the faces so far will make.
    triangle_count: usize,
}

pub fn read(text: &str, options: &Options) -> Result<LevelScene, String> {
    let plain = PlainObj::new(text)?;
    let mesh = plain.load()?;
    let transform = to_world(options);
    let to_world = |&point: &[f32; 3]| {
        world_position(transform, point.into()).map_err(|problem| plain.at_vertex(point, problem))
    };
    let vertices: Vec<_> =
        mesh.positions.as_chunks().0.iter().map(to_world).collect::<Result<_, _>>()?;
    let mut corners = mesh.indices.iter().map(|&index| vertices[index as usize]);
    // `tobj` lists the number of corners of each face only if some face is not a triangle.
    let mut corner_counts = mesh.face_arities.iter().map(|&count| count as usize);
    let mut triangles = Vec::with_capacity(plain.triangle_count);
    let mut face = Vec::new();
    while corners.len() > 0 {
        face.clear();
        face.extend(corners.by_ref().take(corner_counts.next().unwrap_or(3)));
        match face[..] {
            [a, b, c] => triangles.push([a, b, c]),
            _ => triangles.extend(triangulate(&face)),
        }
    }
    Ok(LevelScene { triangles, ..LevelScene::default() })
}

impl PlainObj {
    /// Removes comments, joins lines that end in a backslash, and keeps only vertices and faces.
    fn new(text: &str) -> Result<Self, String> {
        let mut plain = Self::default();
        let mut statement = String::new();
        let lines = text.lines().flat_map(|line| line.split('\r')).chain([""]);
        for (line, number) in lines.zip(1..) {
            let line = line.split('#').next().unwrap_or(line).trim_end();
            statement.extend([line.trim_end_matches('\\'), " "]);
            if !line.ends_with('\\') {
                let mut words = statement.split_whitespace();
                match words.next() {
                    Some("v" | "V") => plain.add_vertex(words),
                    Some("f" | "F") => plain.add_face(words),
                    _ => Ok(()),
                }
                .map_err(|problem| format!("line {number}: {problem}"))?;
                statement.clear();
            }
            plain.text.push('\n');
        }
        Ok(plain)
    }

    /// Adds a vertex without any weight or colour that follows its position.
    fn add_vertex<'a>(&mut self, mut words: impl Iterator<Item = &'a str>) -> Result<(), String> {
        self.text.push('v');
        for _axis in 0..3 {
            let word = words.next().ok_or("a vertex needs three numbers")?;
            self.text.push(' ');
            // Exporters that follow the system's language write decimal commas.
            match word.split_once(',').filter(|(_, fraction)| !fraction.is_empty()) {
                Some((whole, fraction)) => self.text.extend([whole, ".", fraction]),
                None => self.text.push_str(word),
            }
        }
        self.vertex_count += 1;
        Ok(())
    }

    /// Adds a face without its corners' texture coordinates and normals.
    fn add_face<'a>(&mut self, words: impl Iterator<Item = &'a str>) -> Result<(), String> {
        let count = self.vertex_count;
        let mut corners = 0;
        self.text.push('f');
        for word in words.take(MAX_CORNERS + 1) {
            // Vertices are counted from 1, or backwards from the latest vertex as -1.
            let vertex = word.split('/').next().unwrap_or(word);
            if !vertex.parse().is_ok_and(|it: isize| (1..=count).contains(&it.unsigned_abs())) {
                return Err(format!("`{word:.40}` is none of the {count} vertices so far"));
            }
            self.text.extend([" ", vertex]);
            corners += 1;
        }
        if !(3..=MAX_CORNERS).contains(&corners) {
            return Err(format!("a face has from 3 to {MAX_CORNERS} corners"));
        }
        self.triangle_count += corners - 2;
        if self.triangle_count > MAX_TRIANGLES { Err(too_many_triangles()) } else { Ok(()) }
    }

    /// Parses the text into one mesh, whose faces are in file order and not triangulated.
    fn load(&self) -> Result<tobj::Mesh, String> {
        let mut unread = self.text.as_bytes();
        let no_materials = |_: &_| Err(LoadError::OpenFileFailed);
        match tobj::load_obj_buf(&mut unread, &LoadOptions::default(), no_materials) {
            Ok((mut models, _)) => Ok(models.pop().map(|model| model.mesh).unwrap_or_default()),
            // `tobj` stops reading at the end of the line that it refuses.
            Err(error) => Err(explain(error, &self.text[..self.text.len() - unread.len()])),
        }
    }

    /// Puts the number of the first line that has a vertex at `point` in front of `problem`.
    fn at_vertex(&self, point: [f32; 3], problem: String) -> String {
        let bits = point.map(|coordinate| Some(coordinate.to_bits()));
        let is_at_point = |line: &str| {
            let words = line.strip_prefix("v ").unwrap_or("").split(' ');
            words.map(|word| word.parse().ok().map(f32::to_bits)).eq(bits)
        };
        match self.text.lines().position(is_at_point) {
            Some(index) => format!("line {}: {problem}", index + 1),
            None => problem,
        }
    }
}

/// Words an error from `tobj` about the last line of `read`.
fn explain(error: LoadError, read: &str) -> String {
    let words = read.lines().next_back().unwrap_or("").split(' ');
    let problem = match words.skip(1).find(|word| word.parse::<f32>().is_err()) {
        Some(word) => format!("`{word:.40}` is not a number"),
        None => error.to_string(),
    };
    format!("line {}: {problem}", read.lines().count())
}

/// Triangulates a face by ear clipping, and keeps the side that it faces. `tobj` would make a fan,
/// which is wrong for a concave face. Only a face with no area becomes a fan here.
fn triangulate(corners: &[Vec3]) -> Vec<[Vec3; 3]> {
    let fan = corners[1..].windows(2).map(|pair| [corners[0], pair[0], pair[1]]);
    let front: Vec3 = fan.clone().map(normal).sum();
    // The polygons of a navigation mesh are not flat, and have their true outline only from above.
    let axis =
        if front.z.abs() > UPRIGHT * front.length() { 2 } else { front.abs().max_position() };
    let flat = corners.iter().map(|corner| [1, 2].map(|it| f64::from(corner[(axis + it) % 3])));
    let mut indices: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut indices);
    let wound = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|index| corners[index as usize]);
        if normal([a, b, c])[axis] * front[axis] < 0.0 { [a, c, b] } else { [a, b, c] }
    };
    match indices.as_chunks().0 {
        [] => fan.collect(),
        triangles => triangles.iter().map(wound).collect(),
    }
}

//! Makes a level's ground from its triangles. Raw geometry is baked, and a navigation mesh is kept.

use glam::Vec3;
use townsfolk::{
    bake::{BakeError, BakeOptions, bake},
    layout::Layout,
};

use super::{floors::Floors, kind::sign_of_raw_geometry};
use crate::{Options, Summary};

/// What a level's triangles stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LevelKind {
    /// Floors, walls, ceilings and props, from which the ground must be baked.
    Raw,
    /// A navigation mesh, which is all walkable.
    Baked,
}

/// Returns the meshes and the solids of a level, and notes which kind it was taken for.
pub fn build(
    triangles: Vec<[Vec3; 3]>,
    options: &Options,
    summary: &mut Summary,
) -> Result<Layout, String> {
    if triangles.is_empty() {
        return Err("it has no triangles to walk on".into());
    }
    let (kind, reason) = match stated_kind(options)? {
        Some(kind) => (kind, "as the flags say".into()),
        None => match sign_of_raw_geometry(&triangles) {
            Some(sign) => (LevelKind::Raw, format!("since it has {sign}")),
            None => (LevelKind::Baked, "since it has no walls, props or ceilings".into()),
        },
    };
    match kind {
        LevelKind::Raw => bake_raw(triangles, &reason, options, summary),
        LevelKind::Baked => keep_baked(&triangles, &reason, options, summary),
    }
}

/// Returns the kind that the options state or imply.
fn stated_kind(options: &Options) -> Result<Option<LevelKind>, String> {
    let has_limits = options.slope.or(options.step).or(options.height).or(options.cell).is_some();
    let is_raw = has_limits || options.kind == Some(LevelKind::Raw);
    let is_baked = options.inset.is_some() || options.kind == Some(LevelKind::Baked);
    match (is_raw, is_baked) {
        (true, true) => Err("--slope, --step, --height and --cell are for raw geometry, and \
            --inset is for a navigation mesh; give the flags of one kind"
            .into()),
        (true, _) => Ok(Some(LevelKind::Raw)),
        _ => Ok(is_baked.then_some(LevelKind::Baked)),
    }
}

fn keep_baked(
    triangles: &[[Vec3; 3]],
    reason: &str,
    options: &Options,
    summary: &mut Summary,
) -> Result<Layout, String> {
    let mut layout = Layout::default();
    layout.mesh = Floors::new(triangles, summary)?.levels()?;
    layout.mesh.iter_mut().for_each(|mesh| mesh.inset = options.inset.unwrap_or(0.0));
    summary.made.count("levels", layout.mesh.len());
    summary.notes.push(format!(
        "Took the file for a navigation mesh that is already baked, {reason}, and kept every polygon."
    ));
    Ok(layout)
}

fn bake_raw(
    mut triangles: Vec<[Vec3; 3]>,
    reason: &str,
    options: &Options,
    summary: &mut Summary,
) -> Result<Layout, String> {
    let defaults = BakeOptions::default();
    let slope = options.slope.unwrap_or(defaults.slope);
    let step = options.step.unwrap_or(defaults.step);
    let height = options.height.unwrap_or(defaults.height);
    let cell = options.cell.unwrap_or(defaults.cell);
    let limits = BakeOptions { slope, step, height, cell, ..defaults };
    summary.notes.push(format!(
        "Took the file for raw geometry, {reason}, and baked it with --slope {slope} --step {step} --height {height}."
    ));
    let baked = match bake(&triangles, &limits) {
        Err(BakeError::NoFloor) => {
            summary.notes.push("No floor faced up, so every face was turned over.".into());
            triangles.iter_mut().for_each(|triangle| triangle.reverse());
            bake(&triangles, &limits)
        }
        baked => baked,
    };
    let layout = baked.map_err(|error| match error {
        BakeError::NoFloor => format!("{error}; check --up and --unit"),
        BakeError::TooLarge(_) => format!("{error}; give --unit, or a larger --cell"),
        _ => error.to_string(),
    })?;
    summary.made.count("triangles", layout.mesh.iter().map(|mesh| mesh.triangles.len()).sum());
    summary.made.count("solid triangles", triangles.len());
    Ok(layout)
}

//! Content, and the worlds that are built from it.

use std::{ffi::c_char, mem::MaybeUninit};

use townsfolk::{
    PlaceSpec, Vec3, World, WorldBuilder,
    layout::{Layout, MeshDef, ObstacleDef},
};

use crate::{
    pointers::{TfBuffer, TfVec3, read_slice, required, text},
    service::{HandleTable, HandleTarget, TfService, add_unlocked, call, call_unlocked},
    status::{CallResult, TfStatus, invalid, nothing},
};

/// The description of a world or a chunk. Nothing is checked until it is built.
pub type TfContent = u64;
/// Content that is checked and ready to run. Several towns can share one world.
pub type TfWorld = u64;

impl HandleTarget for WorldBuilder {
    const NAME: &'static str = "content";
}

impl HandleTarget for World {
    const NAME: &'static str = "world";
}

/// Replaces the content behind a handle with what `add` makes of it.
fn extend_content(
    objects: &mut HandleTable,
    content: TfContent,
    add: impl FnOnce(WorldBuilder) -> WorldBuilder,
) -> CallResult {
    objects.get::<WorldBuilder>(content).map(|content| *content = add(std::mem::take(content)))
}

unsafe fn read_points(first: *const TfVec3, count: usize, name: &str) -> CallResult<Vec<Vec3>> {
    Ok(unsafe { read_slice(first, count, name) }?.iter().map(|&it| it.into()).collect())
}

/// Creates empty content, with the default settings.
#[unsafe(no_mangle)]
pub extern "C" fn tf_content_create(
    service: Option<&TfService>,
    content: Option<&mut MaybeUninit<TfContent>>,
) -> TfStatus {
    call(service, |objects| objects.add(content, |_| Ok(WorldBuilder::new())))
}

/// Creates the content of Millbrook, the bundled town.
#[unsafe(no_mangle)]
pub extern "C" fn tf_content_bundled(
    service: Option<&TfService>,
    content: Option<&mut MaybeUninit<TfContent>>,
) -> TfStatus {
    call(service, |objects| objects.add(content, |_| Ok(WorldBuilder::bundled())))
}

/// Reads the content of a world folder or of a compiled world. Content that is added to a compiled
/// world makes it as slow to build as a folder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_content_open(
    service: Option<&TfService>,
    folder: *const c_char,
    content: Option<&mut MaybeUninit<TfContent>>,
) -> TfStatus {
    add_unlocked(service, content, |_| Ok(WorldBuilder::open(unsafe { text(folder, "folder") }?)?))
}

/// Adds everything that a `world.toml` with this text would hold. After an error, the content is
/// unchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_content_add_toml(
    service: Option<&TfService>,
    content: TfContent,
    toml: *const c_char,
) -> TfStatus {
    call(service, |objects| {
        let content = objects.get::<WorldBuilder>(content)?;
        *content = content.clone().toml(unsafe { text(toml, "toml") }?)?;
        Ok(())
    })
}

/// Adds a line that people walk along.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_content_add_way(
    service: Option<&TfService>,
    content: TfContent,
    line: *const TfVec3,
    count: usize,
    width: f32,
) -> TfStatus {
    call(service, |objects| {
        let line = unsafe { read_points(line, count, "line") }?;
        extend_content(objects, content, |content| content.way(line, width))
    })
}

/// Adds walkable triangles, such as an engine's navigation mesh, with three indices for each.
/// `inset` is how far, in metres, the mesh's edges already are from the walls.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_content_add_mesh(
    service: Option<&TfService>,
    content: TfContent,
    vertices: *const TfVec3,
    vertex_count: usize,
    indices: *const u32,
    index_count: usize,
    inset: f32,
) -> TfStatus {
    call(service, |objects| {
        let (triangles, []) = unsafe { read_slice(indices, index_count, "indices") }?.as_chunks()
        else {
            return Err(invalid(format!("{index_count} indices are not three for each triangle")));
        };
        let mut mesh = MeshDef::new(
            unsafe { read_points(vertices, vertex_count, "vertices") }?,
            triangles.into(),
        );
        let mut layout = Layout::default();
        mesh.inset = inset;
        layout.mesh.push(mesh);
        extend_content(objects, content, |content| content.layout(layout))
    })
}

/// Adds an obstacle that blocks walking, and blocks sight up to `height` metres.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_content_add_obstacle(
    service: Option<&TfService>,
    content: TfContent,
    outline: *const TfVec3,
    count: usize,
    height: f32,
) -> TfStatus {
    call(service, |objects| {
        let mut layout = Layout::default();
        layout
            .obstacle
            .push(ObstacleDef::new(unsafe { read_points(outline, count, "outline") }?, height));
        extend_content(objects, content, |content| content.layout(layout))
    })
}

/// Adds a place of one of the `scenario` kinds, such as "bench".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_content_add_place(
    service: Option<&TfService>,
    content: TfContent,
    name: *const c_char,
    kind: *const c_char,
    position: TfVec3,
    heading: f32,
    seats: u16,
) -> TfStatus {
    call(service, |objects| {
        let place =
            unsafe { PlaceSpec::new(text(name, "name")?, text(kind, "kind")?, position.into()) };
        extend_content(objects, content, |content| {
            content.place(place.heading(heading).seats(seats))
        })
    })
}

/// Checks content, and builds a world with its routes. The message for TF_STATUS_CONTENT lists
/// every problem.
#[unsafe(no_mangle)]
pub extern "C" fn tf_world_build(
    service: Option<&TfService>,
    content: TfContent,
    world: Option<&mut MaybeUninit<TfWorld>>,
) -> TfStatus {
    add_unlocked(service, world, |objects| {
        let content = objects.lock().get::<WorldBuilder>(content)?.clone();
        Ok(content.build()?)
    })
}

/// Opens a world folder or a compiled world, ready to run. A compiled world that is damaged or comes
/// from another version gives TF_STATUS_LOAD.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_world_open(
    service: Option<&TfService>,
    path: *const c_char,
    world: Option<&mut MaybeUninit<TfWorld>>,
) -> TfStatus {
    add_unlocked(service, world, |_| Ok(World::open(unsafe { text(path, "path") }?)?))
}

/// Writes a world to one file, which `tf_world_open` loads quickly. The file is a cache that only
/// this version reads. It may replace an earlier compiled world, and nothing else.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_world_compile(
    service: Option<&TfService>,
    world: TfWorld,
    path: *const c_char,
) -> TfStatus {
    call_unlocked(service, |objects| {
        let world = objects.lock().get::<World>(world)?.clone();
        Ok(world.compile(unsafe { text(path, "path") }?)?)
    })
}

/// Writes the centre of the place or link with this name, or gives TF_STATUS_NOTHING.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_world_place(
    service: Option<&TfService>,
    world: TfWorld,
    name: *const c_char,
    position: Option<&mut MaybeUninit<TfVec3>>,
) -> TfStatus {
    call(service, |objects| {
        let name = unsafe { text(name, "name") }?;
        let place = objects.get::<World>(world)?.place(name).ok_or_else(nothing)?;
        required(position, "position").map(|it| _ = it.write(place.position.into()))
    })
}

/// Writes the world's faults: things that are valid but are likely mistakes, such as a bench that
/// nobody can reach. The text is empty if there are none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tf_world_faults(
    service: Option<&TfService>,
    world: TfWorld,
    text: Option<&mut TfBuffer>,
) -> TfStatus {
    call(service, |objects| unsafe {
        required(text, "text")?.fill_text(&objects.get::<World>(world)?.faults().to_string())
    })
}

//! Reads positions, rotations and indices through glTF accessors.
//!
//! The `gltf` crate's own readers panic on a bad index, count or stride, so every range is checked
//! here before the crate decodes it.

use glam::{Quat, Vec3};
use gltf::{
    accessor::{DataType, Dimensions, Item, util::ItemIter},
    json::{Accessor, Index, accessor::GenericComponentType, validation::Checked::Valid},
};

use super::{
    buffers::Buffers,
    document::{Document, lookup},
};

/// The accessors of one glTF file, and the buffers that they read from.
pub struct Accessors<'a> {
    document: &'a Document,
    buffers: Buffers<'a>,
}

/// Converts a size from the file. One that does not fit is past the end of any buffer.
fn size(value: gltf::json::validation::USize64) -> usize {
    value.0.try_into().unwrap_or(usize::MAX)
}

/// Returns the type of an accessor's components and the shape of its items, if both are valid.
fn item_type(accessor: &Accessor) -> Option<(DataType, Dimensions)> {
    match (accessor.component_type, accessor.type_) {
        (Valid(GenericComponentType(component)), Valid(shape)) => Some((component, shape)),
        _ => None,
    }
}

impl<'a> Accessors<'a> {
    pub fn new(document: &'a Document, buffers: Buffers<'a>) -> Self {
        Self { document, buffers }
    }

    /// Returns the number of items that an accessor declares, without loading its buffer.
    pub fn count(&self, index: Index<Accessor>) -> Result<usize, String> {
        Ok(size(lookup(&self.document.accessors, index, "accessor")?.count))
    }

    pub fn positions(&mut self, index: Index<Accessor>) -> Result<Vec<Vec3>, String> {
        let accessor = lookup(&self.document.accessors, index, "accessor")?;
        if item_type(accessor) != Some((DataType::F32, Dimensions::Vec3)) {
            return Err("its positions are not three floats each; export it unquantised".into());
        }
        self.read(accessor, Vec3::from_array)
    }

    /// Reads quaternions. Normalising them also scales those that are stored as whole numbers.
    pub fn rotations(&mut self, index: Index<Accessor>) -> Result<Vec<Quat>, String> {
        fn rotation<T: Into<f32>>(parts: [T; 4]) -> Quat {
            Quat::from_array(parts.map(Into::into)).normalize()
        }
        let accessor = lookup(&self.document.accessors, index, "accessor")?;
        match item_type(accessor) {
            Some((DataType::F32, Dimensions::Vec4)) => self.read(accessor, rotation::<f32>),
            Some((DataType::I16, Dimensions::Vec4)) => self.read(accessor, rotation::<i16>),
            Some((DataType::I8, Dimensions::Vec4)) => self.read(accessor, rotation::<i8>),
            _ => Err("its rotations are not quaternions".into()),
        }
    }

    pub fn indices(&mut self, index: Index<Accessor>) -> Result<Vec<usize>, String> {
        let accessor = lookup(&self.document.accessors, index, "accessor")?;
        match item_type(accessor) {
            Some((DataType::U8, Dimensions::Scalar)) => self.read(accessor, |it: u8| it.into()),
            Some((DataType::U16, Dimensions::Scalar)) => self.read(accessor, |it: u16| it.into()),
            Some((DataType::U32, Dimensions::Scalar)) => self.read(accessor, |it: u32| it as usize),
            _ => Err("its indices are not whole numbers".into()),
        }
    }

    /// Decodes an accessor's items as `T`, and converts each of them.
    fn read<T: Item, U>(
        &mut self,
        accessor: &Accessor,
        convert: impl Fn(T) -> U,
    ) -> Result<Vec<U>, String> {
        let view = accessor.buffer_view.filter(|_| accessor.sparse.is_none());
        let view = view.ok_or("its mesh is sparse or compressed; export it plain")?;
        let view = lookup(&self.document.buffer_views, view, "buffer view")?;
        let stride = view.byte_stride.map_or(0, |stride| stride.0).max(size_of::<T>());
        let count = size(accessor.count);
        let bytes = self.buffers.get(view.buffer)?.get(view.byte_offset.map_or(0, size)..);
        let bytes = bytes
            .and_then(|bytes| bytes.get(..size(view.byte_length)))
            .and_then(|bytes| bytes.get(accessor.byte_offset.map_or(0, size)..));
        let items = bytes.map(|bytes| ItemIter::new(bytes, stride)).filter(|it| it.len() >= count);
        let items = items.ok_or("its mesh runs past the end of its buffer")?;
        Ok(items.take(count).map(convert).collect())
    }
}

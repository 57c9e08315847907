//! One value in a compiled world, as MessagePack in a compressed block with checksums.

use std::{io::Read, marker::PhantomData, sync::Arc};

use serde::{Serialize, de::DeserializeOwned};
use townsfolk_supervisors::save::{ReadError, SaveBlock};

/// A `T` that has not been unpacked. Its checksums are correct, and clones are cheap.
pub(super) struct Block<T>(Arc<SaveBlock>, PhantomData<fn() -> T>);

impl<T> Clone for Block<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T: DeserializeOwned> Block<T> {
    pub fn read(input: &mut dyn Read) -> Result<Self, ReadError> {
        SaveBlock::read(input).map(|block| Self(Arc::new(block), PhantomData))
    }

    pub fn unpack(&self) -> Result<T, ReadError> {
        rmp_serde::from_slice(&self.0.unpack()?).map_err(ReadError::malformed)
    }
}

/// Packs a value without the names of its fields.
pub(super) fn pack(value: &impl Serialize) -> Result<SaveBlock, String> {
    SaveBlock::pack(&rmp_serde::to_vec(value).map_err(|error| error.to_string())?)
}

/// Packs a value with the names of its fields, so that it may leave some out.
pub(super) fn pack_named(value: &impl Serialize) -> Result<SaveBlock, String> {
    SaveBlock::pack(&rmp_serde::to_vec_named(value).map_err(|error| error.to_string())?)
}

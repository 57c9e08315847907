//! The claim protocol, and the messages by which places and tokens are shared out.

pub mod claim;
pub mod ecology;
pub mod grant_table;
pub mod token;

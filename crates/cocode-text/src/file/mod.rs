//! Reading and writing text files. What is loaded and saved unchanged keeps every byte.

mod draft;
mod encoding;
mod identity;
mod load;
mod save;

pub use draft::{Draft, Origin};
pub use encoding::Encoding;
pub use identity::Stamp;
pub use load::{LoadError, Loaded, load};
pub use save::{SaveError, save};

#[cfg(test)]
mod tests;

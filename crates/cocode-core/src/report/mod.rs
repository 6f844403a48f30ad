//! What a person reads about tasks. All of it is a pure function of what the journals hold.

mod audit;
mod brief;
mod hotspots;
pub mod json;
mod progress;
mod search;
mod statistics;
mod summary;

pub(crate) use audit::Audit;
pub use audit::{AuditLine, Happening};
pub use brief::Brief;
pub use hotspots::{Hotspot, Hotspots};
pub use progress::{PlanProgress, PlanState};
pub(crate) use search::Search;
pub use search::{Field, Hit, Query};
pub use statistics::Statistics;
pub use summary::Summary;

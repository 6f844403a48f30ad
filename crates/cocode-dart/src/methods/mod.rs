//! Each method runs one tool at one site and says what it found. None of them blames.

pub mod analyze;
pub mod build;
mod compiler_errors;
pub mod configured;
pub mod hot_reload;
pub mod integrity;
pub mod resolve;
pub mod test;
pub mod test_report;
mod web_only;

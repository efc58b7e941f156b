//! The parts that the window's state is made of. Each keeps its own data consistent, and knows nothing of drawing.

pub mod document;
pub mod fit;
pub mod import;
pub mod layers;
pub mod map;
pub mod notices;
pub mod playback;
pub mod prompt;
pub mod radio;
pub mod recovery;
pub mod results;
pub mod site;
pub mod start;
pub mod studies;
pub mod transfers;

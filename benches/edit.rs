//! Times single durable, snapshotted edits through the real gate, for `benches/history.py`.
//!
//! Takes a workspace and the files to edit, and prints the milliseconds of each as JSON.

use std::time::Instant;

use cocode_core::ports::Link;
use cocode_testkit::puppet::Theatre;

fn main() -> anyhow::Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let Some(root) = arguments.next() else { anyhow::bail!("run this through benches/history.py") };
    let mut theatre = Theatre::open(root.as_ref());
    let puppet = theatre.start();
    let (gate, mut times) = (puppet.turn.gate(), Vec::new());
    for (number, file) in arguments.enumerate() {
        let start = Instant::now();
        let path = gate.resolve(file.as_ref(), Link::Follow)?;
        let mut content = gate.read(&path)?;
        content.extend(format!("const edited{} = {number};\n", puppet.id).bytes());
        gate.write(&path, &content)?;
        times.push(start.elapsed().as_secs_f64() * 1000.0);
    }
    anyhow::ensure!(theatre.end(puppet).snapshots.len() == times.len(), "an edit has no snapshot");
    println!("{}", serde_json::to_string(&times)?);
    Ok(())
}

//! The SDK's other programs: pub, the list of devices, and DevTools.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::sdk::{ONE_TRY, Sdk};

/// For the package that holds `path`. Gives what pub printed, either way.
pub fn pub_get(sdk: &Sdk, path: &Path) -> io::Result<String> {
    let package =
        super::package_of(path).ok_or_else(|| io::Error::other("there is no pubspec.yaml here"))?;
    let mut command = Command::new(sdk.tool(super::needs_flutter(package))?);
    output_of(command.args(["pub", "get"]).env(ONE_TRY.0, ONE_TRY.1), package)
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Device {
    pub id: String,
    pub name: String,
    pub target_platform: String,
    is_supported: bool,
}

pub fn devices(sdk: &Sdk, package: &Path) -> io::Result<Vec<Device>> {
    let printed = output_of(Command::new(sdk.tool(true)?).args(["devices", "--machine"]), package)?;
    // Notices about updates and downloads can come before and after the list.
    let list_at = |(start, _)| {
        Vec::<Device>::deserialize(&mut serde_json::Deserializer::from_str(&printed[start..])).ok()
    };
    let list = printed.match_indices('[').find_map(list_at);
    let list = list.ok_or_else(|| io::Error::other("`flutter devices` printed no list"))?;
    Ok(list.into_iter().filter(|device| device.is_supported).collect())
}

fn output_of(command: &mut Command, folder: &Path) -> io::Result<String> {
    let output = command.current_dir(folder).stdin(Stdio::null()).output()?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(printed) } else { Err(io::Error::other(printed)) }
}

/// The SDK's DevTools server, on a loopback port until this is dropped.
pub struct DevTools {
    process: Child,
    port: u64,
}

impl DevTools {
    pub fn start(sdk: &Sdk) -> io::Result<Self> {
        let mut process = Command::new(&sdk.dart)
            .args(["devtools", "--machine", "--host=127.0.0.1", "--port=0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let output = BufReader::new(process.stdout.as_mut().expect("it is piped"));
        let port_in =
            |line: String| serde_json::from_str::<Value>(&line).ok()?["params"]["port"].as_u64();
        let port = output.lines().map_while(Result::ok).find_map(port_in);
        let server = Self { process, port: port.unwrap_or_default() };
        port.map(|_| server).ok_or_else(|| io::Error::other("`dart devtools` ended at once"))
    }

    pub fn link(&self, vm_service: &str) -> String {
        let page = format!("http://127.0.0.1:{}/", self.port);
        Url::parse_with_params(&page, [("uri", vm_service)]).map_or(page, String::from)
    }
}

impl Drop for DevTools {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
